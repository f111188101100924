"""OmniRT's `generate`, `profile validate` and Python calls."""

import base64
import json
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from voicehub_testing import Fault, tone_wav

TEXT = "Good morning."


@pytest.fixture
def flags(voicehub, engine):
    voicehub.env["ACME_URL"] = engine.endpoint
    (voicehub.folder / "clip.wav").write_bytes(tone_wav())
    return ["generate", "--task", "text2audio", "--model", "acme-speech", "--prompt", TEXT]


def samples(voicehub, path):
    return soundfile.read(voicehub.folder / path, dtype="float32")[0]


def test_a_plugins_keys_are_flags(voicehub, engine, flags):
    flags += ["--voice", "42", "--seed", "7", "--speed", "1.5", "--workers", "2", "--stream", "yes"]
    flags += ["--request-id", "007", "--output-dir", "out", "--format", "FLAC"]
    report = json.loads(voicehub(*flags, "--backend", "ascend", "--json")[0])
    asked = {"voice": "42", "seed": 7, "speed": 1.5}
    assert report["request"]["stream"] is True
    assert engine.spoken[0].items() >= asked.items()
    assert report["recorded_only"] == {"accelerator": "ascend", "workers": 2}
    assert np.array_equal(samples(voicehub, "out/acme-speech-007.flac"), engine.speech(TEXT))
    assert report == json.loads((voicehub.folder / "out/acme-speech-007.report.json").read_text())


@pytest.mark.parametrize("form", ["clip.wav", "file://{}/clip.wav", "file://localhost{}/clip.wav"])
def test_a_clip_is_read_here(voicehub, engine, flags, form):
    voicehub(*flags, "--ref-audio", form.format(voicehub.folder))
    assert base64.b64decode(engine.spoken[0]["ref_audio"].partition(",")[2]) == tone_wav()


def test_config_is_a_request_file_and_backend_replaces_its_accelerator(voicehub, engine, flags):
    request = {"task": "text2audio", "model": "acme-speech", "inputs": {"prompt": TEXT}}
    (voicehub.folder / "a.json").write_text(json.dumps(request | {"backend": "cuda"}))
    out, _ = voicehub("generate", "--config", "a.json", "--backend", "ascend", "--json")
    report = json.loads(out)
    assert report["recorded_only"] == {"accelerator": "ascend"}
    assert np.array_equal(samples(voicehub, report["outputs"][0]["path"]), engine.speech(TEXT))


def test_a_dry_run_sends_and_writes_nothing(voicehub, engine, flags):
    report = json.loads(voicehub(*flags, "--seed", "3", "--dry-run", "--json")[0])
    assert (report["ok"], report["request"]["options"]) == (True, {"seed": 3})
    assert (engine.requests, len(list(voicehub.folder.iterdir()))) == ([], 1)


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--speed", "9"], "error: --speed: "),
        (["--seed", "soon"], "error: --seed: "),
        (["--ref-audio", "no.wav"], "error: --ref-audio: No such file"),
        (["--server-url", "nowhere"], "error: --server-url: "),
        (["--request-id", "../a"], "error: --request-id: "),
        (["--prompt", " "], "error: --prompt: There is nothing"),
        (["--prompt", ""], "error: --prompt: "),
        (["--audio", "clip.wav"], "error: --audio: acme-speech would ignore"),
        (["--config", "a.json"], "--task, --model, --prompt would be ignored"),
        (["--task", "text2image"], "invalid choice"),
        (["--model", "other"], "invalid choice"),
        (["--api-key", "secret"], "unrecognized"),
    ],
)
def test_a_mistake_names_its_flag(voicehub, engine, flags, more, message):
    assert message in voicehub(*flags, *more, status=2)[1]
    assert not engine.requests


def test_missing_flags_and_another_models_flags(voicehub, engine, flags):
    assert "Give --model and --prompt" in voicehub(*flags[:3], status=2)[1]
    source = (voicehub.plugins / "sample_plugin.py").read_text()
    source = source.replace("sample", "other").replace("acme", "other")
    voicehub.install("other", source.replace('"workers"', '"gpus", "json"'), ":FAMILY")
    assert "acme-speech would ignore --gpus" in voicehub(*flags, "--gpus", "2", status=2)[1]


def test_an_engines_failure_is_reported(voicehub, engine, flags):
    engine.fail(Fault.ECHOES_KEY)
    report = json.loads(voicehub(*flags, "--json", status=1)[0])
    assert (report["ok"], report["error"]["status_code"]) == (False, 401)


def test_profile_validate_takes_only_a_profile(voicehub):
    entry = {"id": "acme-speech", "task": "text2audio"}
    (voicehub.folder / "good.json").write_text(json.dumps({"name": "a", "models": [entry]}))
    (voicehub.folder / "request.yaml").write_text("text: Hello.")
    assert b"valid profile" in voicehub("profile", "validate", "good.json")[0]
    out, err = voicehub("profile", "validate", "request.yaml", "--json", status=2)
    assert (json.loads(out)["ok"], "(name): this key is missing" in err) == (False, True)


PROGRAM = """
import pathlib, pytest, voicehub
from voicehub_cli import generate, text2audio

clip = pathlib.Path("clip.wav")
request = text2audio(model="acme-speech", prompt="Good morning.", ref_audio=clip)
result = generate(request, backend="cuda")
assert (result.report["recorded_only"], request["backend"]) == ({"accelerator": "cuda"}, "auto")
assert result.metadata["audio_seconds"] == pytest.approx(0.72)
with pytest.raises(voicehub.InvalidInputError, match="^sede: unknown key. Did you mean 'seed'"):
    generate(text2audio(model="acme-speech", prompt="Hello.", sede=1))
print(result.outputs[0].path)
"""


def test_python_needs_no_request_file(voicehub, engine, flags):
    command = [sys.executable, "-c", PROGRAM]
    path = subprocess.check_output(command, cwd=voicehub.folder, env=voicehub.env, text=True)
    assert np.array_equal(samples(voicehub, path.strip()), engine.speech(TEXT))
    assert base64.b64decode(engine.spoken[0]["ref_audio"].partition(",")[2]) == tone_wav()
