"""Schemathesis makes requests from the gateway's own description of itself."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from voicehub_testing import FakeEngine

from .processes import gateway, on

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_schema_conformance,unsupported_method"
)
# Other plugins' routes are left out: they may rightly say 503 when their model is not served.
APIS = {
    "openai": ("^/(v1/audio/|v1/models|health$|ready|metrics|openapi)", "/v1/audio/speech", 60),
    "elevenlabs": ("^/(v1/text-to-speech/|v[12]/voices)", r"/v1/text-to-speech/\S+", 15),
}
# Random bytes are never audio, so half of the uploads get a real clip and reach the folder.
HOOKS = """
import schemathesis
from voicehub_testing import tone_wav

@schemathesis.hook
def before_call(context, case, kwargs):
    form = case.body if isinstance(case.body, dict) else {}
    if "audio_sample" in form and len(str(form.get("name"))) % 2:
        form["audio_sample"] = tone_wav(1, 8000)
"""


@pytest.mark.parametrize("api", APIS)
def test_no_request_is_a_500_and_every_reply_is_as_described(tmp_path, api):
    paths, speaking, examples = APIS[api]
    # With a voice that exists, a request gets past the first check.
    (tmp_path / "schemathesis.toml").write_text('[parameters]\nvoice_id = "default"\n')
    (tmp_path / "hooks.py").write_text(HOOKS)
    hooks = {"SCHEMATHESIS_HOOKS": str(tmp_path / "hooks.py")}
    with FakeEngine() as engine:
        # Beeps are not worth aligning.
        rules = {"main": {"ignore_options": ["word_timings"]}} if api == "elevenlabs" else {}
        cloner = on(engine.endpoint, "Qwen/Qwen3-TTS-12Hz-1.7B-Base")
        config = {
            "models": {"main": on(engine.endpoint), "cloner": cloner},
            "server": {"models": rules, "voices_dir": "voices"},
        }
        with gateway(tmp_path, config) as process:
            command = [
                *(Path(sys.executable).with_name("schemathesis"), "run"),
                *(f"{process.url}/openapi.json", "--include-path-regex", paths),
                *("--checks", CHECKS, "--max-examples", str(examples), "--seed", "1"),
                *("--phases", "examples,coverage,fuzzing", "--suppress-health-check", "all"),
            ]
            subprocess.run(command, check=True, cwd=tmp_path, env=os.environ | hooks)
    statuses = re.findall(rf"route={speaking} status=(\d+)", process.log.read_text())
    assert min(statuses.count("200"), statuses.count("400")) >= 5
    assert max(statuses) < "500"
    uploads = re.findall(r"POST route=/v1/audio/voices status=(\d+)", process.log.read_text())
    assert api != "openai" or {"200", "400"} <= set(uploads)
