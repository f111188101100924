"""The files of deploy/ and the steps of docs/guides/deploying.md, as far as they need no root."""

import json
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import yaml

from tests import docs
from tests.environments import free_port
from voicehub import ConfigFile
from voicehub.internal import adapter_of
from voicehub_server import Gateway
from voicehub_testing import FakeEngine, speech_pcm

from .processes import gateway, on, running, until

DEPLOY = docs.ROOT / "deploy"
BIN = Path(sys.executable).parent
DOCKERFILE = (DEPLOY / "Dockerfile").read_text()
SERVICES = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
UNIT = dict(re.findall(r"(?m)^(\w+)=(.*)", (DEPLOY / "voicehub.service").read_text()))


def test_the_engine_is_started_as_the_family_says_and_a_stop_has_time_to_drain():
    config = ConfigFile(DEPLOY / "config/voicehub.yaml")
    model, engine = config.load("main"), SERVICES["engine"]
    assert shlex.split(engine["command"]) == shlex.split(model.launch_command())
    install = " ".join(adapter_of(model).install_commands)
    assert f"vllm-omni=={engine['image'].partition(':v')[2]}" in install
    drain = Gateway(config=config).settings.drain_seconds
    assert int(SERVICES["gateway"]["stop_grace_period"][:-1]) == int(UNIT["TimeoutStopSec"]) > drain


def test_the_container_is_healthy_on_piper_until_its_engine_starts_and_then_reloads(tmp_path):
    port, engine_port = free_port(), free_port()
    shipped = (DEPLOY / "config/voicehub.yaml").read_text()
    shipped = shipped.replace("engine:8091", f"127.0.0.1:{engine_port}")
    (tmp_path / "voicehub.yaml").write_text(shipped)

    def here(command):
        changes = {"0.0.0.0": "127.0.0.1", "8000": str(port), "/etc/voicehub": str(tmp_path)}
        program, *words = (re.sub("|".join(changes), lambda m: changes[m[0]], w) for w in command)
        return [BIN / program, *words]

    def of(instruction):
        return json.loads(re.search(rf"{instruction} (\[.*\])", DOCKERFILE)[1])

    def healthy():
        return subprocess.run(here(of("CMD")), capture_output=True).returncode == 0

    def speak():
        body = {"input": "Good morning.", "instructions": "Calm.", "response_format": "pcm"}
        url, key = f"http://127.0.0.1:{port}/v1/audio/speech", {"authorization": "Bearer k"}
        return httpx.post(url, json=body, headers=key, timeout=60, trust_env=False)

    assert not healthy()
    command, log = here(of("ENTRYPOINT") + SERVICES["gateway"]["command"]), tmp_path / "log"
    with running(command, log, VOICEHUB_SERVER_KEYS="k") as process:
        until(lambda: "local is ready" in log.read_text() and healthy(), process)
        assert (reply := speak()).headers["x-voicehub-model"] == "local"
        assert 0.4 < len(reply.content) / 48000 < 3
        with FakeEngine(port=engine_port):
            until(lambda: "main is up again" in log.read_text(), process)
            subprocess.run(
                UNIT["ExecReload"].removeprefix("/bin/").replace("$MAINPID", str(process.pid)),
                shell=True,
                check=True,
            )
            until(lambda: "Reloaded" in log.read_text(), process)
            assert speak().content == speech_pcm("Good morning.", 24000)
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) == 0


def test_opentelemetry_gives_one_trace_from_the_caller_to_the_engine(tmp_path):
    words = shlex.split(docs.command("docs/guides/deploying.md", "opentelemetry-instrument "))
    variables = dict(word.split("=") for word in words if "=" in word)
    variables |= {"OTEL_TRACES_EXPORTER": "console", "OTEL_BSP_SCHEDULE_DELAY": "50"}
    variables |= {"OTEL_METRICS_EXPORTER": "none", "OTEL_LOGS_EXPORTER": "none"}
    traces, callers_span = ["1" * 32, "2" * 32], "3" * 16
    under = [BIN / "opentelemetry-instrument"]
    with (
        FakeEngine() as engine,
        gateway(tmp_path, {"models": {"main": on(engine.endpoint)}}, under, **variables) as process,
        httpx.Client(base_url=process.url, trust_env=False, timeout=60) as http,
    ):

        def spans():
            return [*map(json.loads, re.findall(r"(?ms)^\{$.*?^\}$", process.log.read_text()))]

        for trace in traces:  # on one connection
            headers = {"traceparent": f"00-{trace}-{callers_span}-01"}
            assert http.post("/v1/audio/speech", json={"input": "Hi."}, headers=headers).is_success
        until(lambda: sum(span["kind"] == "SpanKind.SERVER" for span in spans()) >= 2, process, 30)
    by_id = {span["context"]["span_id"]: span for span in spans()}
    for trace, request in zip(traces, engine.requests, strict=True):
        _, engines_trace, parent, _ = request.headers["traceparent"].split("-")
        client = by_id[f"0x{parent}"]
        server = by_id[client["parent_id"]]
        assert (engines_trace, server["parent_id"]) == (trace, f"0x{callers_span}")
        assert (client["kind"], server["name"]) == ("SpanKind.CLIENT", "POST /v1/audio/speech")
