"""deploy/kubernetes.yaml, as far as it can be tried with no cluster."""

import json
import re
import subprocess
import sys
from copy import deepcopy
from pathlib import Path

import httpx
import pytest
import yaml
from kubernetes_validate import ValidationError, validate

from tests import docs
from voicehub_server import Gateway

from .processes import gateway

DEPLOY = docs.ROOT / "deploy"
OBJECTS = {o["kind"]: o for o in yaml.safe_load_all((DEPLOY / "kubernetes.yaml").read_text())}
POD = OBJECTS["Deployment"]["spec"]["template"]
(PULL,), (GATEWAY,) = POD["spec"]["initContainers"], POD["spec"]["containers"]


@pytest.mark.parametrize("version", ["1.30", "1.37"])
def test_each_object_fits_the_strict_schema_and_a_misspelt_key_would_not(version):
    for each in OBJECTS.values():
        validate(each, version, strict=True)
    wrong = deepcopy(OBJECTS["Deployment"])
    wrong["spec"]["template"]["spec"]["containers"][0]["livenesProbe"] = {}
    with pytest.raises(ValidationError, match="livenesProbe"):
        validate(wrong, version, strict=True)


def test_the_objects_select_the_pod_and_the_port_of_the_image():
    labels, service = POD["metadata"]["labels"], OBJECTS["Service"]["spec"]
    assert service["selector"] == labels
    for kind in ("Deployment", "PodDisruptionBudget"):
        assert OBJECTS[kind]["spec"]["selector"]["matchLabels"] == labels
    entry = json.loads(re.search(r"ENTRYPOINT (.*)", (DEPLOY / "Dockerfile").read_text())[1])
    (port,) = GATEWAY["ports"]
    assert (port["name"], str(port["containerPort"])) == (
        service["ports"][0]["targetPort"],
        entry[-1],
    )


def test_the_pod_pulls_and_then_passes_its_probes_offline_and_has_time_to_drain(tmp_path):
    def here(words):
        return [word.replace("/etc/voicehub", str(tmp_path)) for word in words]

    config = tmp_path / "voicehub.yaml"
    config.write_text(OBJECTS["ConfigMap"]["data"][config.name])
    program, *words = here(PULL["command"])
    subprocess.run([Path(sys.executable).parent / program, *words], check=True)
    variables = {each["name"]: each["value"] for each in GATEWAY["env"]}
    with gateway(
        tmp_path, flags=here(GATEWAY["args"]), VOICEHUB_SERVER_KEYS="k", **variables
    ) as it:
        for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
            assert httpx.get(it.url + GATEWAY[probe]["httpGet"]["path"], trust_env=False).is_success
        it.terminate()
        assert it.wait(30) == 0
    needed = GATEWAY["lifecycle"]["preStop"]["sleep"]["seconds"]
    needed += Gateway(config=config).settings.drain_seconds
    assert POD["spec"]["terminationGracePeriodSeconds"] > needed
