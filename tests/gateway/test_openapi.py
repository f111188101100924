"""Schemathesis makes requests from the gateway's own description of itself."""

import re
import subprocess
import sys
from pathlib import Path

from voicehub_testing import FakeEngine

from .processes import gateway, on

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_schema_conformance,unsupported_method"
)


def test_no_request_is_a_500_and_every_reply_is_as_described(tmp_path):
    with (
        FakeEngine() as engine,
        gateway(tmp_path, {"models": {"main": on(engine.endpoint)}}) as process,
    ):
        # Plugins' routes are left out: they may rightly say 503 when their model is not served.
        command = [
            *(Path(sys.executable).with_name("schemathesis"), "run", f"{process.url}/openapi.json"),
            *("--checks", CHECKS, "--max-examples", "60", "--seed", "1"),
            *("--include-path-regex", "^/(v1/audio/|v1/models|health$|ready|metrics|openapi)"),
            *("--phases", "examples,coverage,fuzzing", "--suppress-health-check", "all"),
        ]
        subprocess.run(command, check=True, cwd=tmp_path)
        statuses = re.findall(r"route=/v1/audio/speech status=(\d+)", process.log.read_text())
    assert min(statuses.count("200"), statuses.count("400")) >= 5
    assert max(statuses) < "500"
