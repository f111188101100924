"""`voicehub serve-text2audio` as a process, started and called as OmniRT's guide does it."""

import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import httpx
import numpy as np
import pytest

from tests import docs
from tests.environments import started
from voicehub_testing import tone_wav

FIFTY_CODES = pytest.approx(86 * 256 * 16000 / 22050, abs=2)
#: An index-tts checkout whose model accepts any device, and logs what it is asked.
CHECKOUT = """
import json, pathlib
import fake_makers
from voicehub_indextts.native import loading

loading.torch_device = str

def note(**facts):
    with open("model.jsonl", "a") as log:
        print(json.dumps(facts), file=log)

class IndexTTS2(fake_makers.IndexTTS2):
    script = fake_makers.Script(None)

    def __init__(self, **settings):
        note(**settings)
        super().__init__(**settings)

    def infer(self, clip, text, output_path, **settings):
        note(text=text, clip_bytes=pathlib.Path(clip).stat().st_size, **settings)
        return super().infer(clip, text, output_path, **settings)
"""
DEFAULT_CLIP, ADAS_CLIP = tone_wav(2), tone_wav(3)


@pytest.fixture
def variables(tmp_path, monkeypatch):
    """A model root and a checkout, and the guide's variables for them."""
    root, checkout = tmp_path / "local-audio", tmp_path / "index-tts"
    model, prompt = root / "IndexTeam__IndexTTS-2", root / "voices/system/default-voice/prompt.wav"
    for path, content in {
        model / "config.yaml": b"version: 2.0\n",
        prompt: DEFAULT_CLIP,
        root / "voices/clones/ada/prompt.wav": ADAS_CLIP,
        checkout / "indextts/infer_v2.py": CHECKOUT.encode(),
        checkout / "torch_npu.py": b"",
    }.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    settings = {
        **{"RUNTIME": 1, "MODEL": "IndexTeam/IndexTTS-2", "MODEL_DIR": model},
        **{"CFG_PATH": model / "config.yaml", "PROMPT_AUDIO": prompt},
        **{"MAX_TEXT_TOKENS_PER_SEGMENT": 80, "QUICK_STREAMING_TOKENS": 4},
        **{"STREAMING_MODE": "token_window", "TOKEN_WINDOW_SIZE": 40, "TOKEN_WINDOW_HOP": 96},
        **{"TOKEN_WINDOW_CONTEXT": 8, "TOKEN_WINDOW_OVERLAP_MS": 60, "NUM_BEAMS": 1},
        **{"TOP_P": 0.8, "TOP_K": 30, "TEMPERATURE": 0.8, "REPETITION_PENALTY": 10.0},
        **{"MAX_MEL_TOKENS": 1500, "PRELOAD": 1, "WARMUP_TEXT": "Warming up.", "DEVICE": "cuda:0"},
    }
    return {
        "PYTHONPATH": f"{checkout}:{docs.ROOT / 'packages/indextts/tests'}",
        "PYTHONPYCACHEPREFIX": "",
        "OMNIRT_LOCAL_AUDIO_MODEL_ROOT": str(root),
        **{f"OMNIRT_INDEXTTS_{name}": str(value) for name, value in settings.items()},
    }


@contextmanager
def serving(variables, **changes):
    variables = variables | {f"OMNIRT_INDEXTTS_{name}": value for name, value in changes.items()}
    command = ["-m", "voicehub_cli", "serve-text2audio", "--host", "127.0.0.1", "--port", "0"]

    def ready(log):
        assert "failed to load" not in log, log
        return "is ready" in log and re.search(r"API: (\S+)", log)[1]

    def asked():
        return [json.loads(line) for line in Path("model.jsonl").read_text().splitlines()]

    log = Path("log").absolute()
    with started(Path(sys.executable), command, log, ready, TMPDIR=".", **variables) as api:
        yield SimpleNamespace(url=f"{api}/text2audio", asked=asked, log=log)


def run_the_guides_curls(url):
    def curl(arguments):
        return subprocess.run(f"curl {arguments}", shell=True, capture_output=True, check=True)

    [status] = json.loads(curl(f"-fsS {url}/models").stdout)["statuses"]
    curl(
        f"-sS -X POST {url}/indextts -H 'content-type: application/json' "
        """-d '{"text":"The ferry leaves at six."}' -o speech.pcm"""
    )
    return status, np.fromfile("speech.pcm", "<i2")


def test_the_guides_command(variables):
    with serving(variables) as service:
        built, warm_up, *_ = service.asked()
        status, samples = run_the_guides_curls(service.url)
    assert len(samples) == FIFTY_CODES
    assert built == {
        "cfg_path": variables["OMNIRT_INDEXTTS_CFG_PATH"],
        "model_dir": variables["OMNIRT_INDEXTTS_MODEL_DIR"],
        **{"device": "cuda:0", "use_fp16": True, "use_cuda_kernel": False},
    }
    assert (warm_up["text"], warm_up["clip_bytes"]) == ("Warming up.", len(DEFAULT_CLIP))
    expected = {"text": "The ferry leaves at six.", "top_p": 0.8, "top_k": 30, "num_beams": 1}
    expected |= {"max_text_tokens_per_segment": 80, "more_segment_before": 4}
    assert service.asked()[-1].items() >= expected.items()
    expected = {"connected": True, "model": "IndexTeam/IndexTTS-2", "token_window_hop": 96}
    expected |= {"streaming_granularity": "token_window", "model_internal_streaming": True}
    assert status.items() >= expected.items()
    assert "warning" not in service.log.read_text()


def test_on_ascend(variables):
    with serving(variables, DEVICE="ascend", NPU_INDEX="0", USE_CUDA_KERNEL="0") as service:
        status, samples = run_the_guides_curls(service.url)
    assert (status["device"], len(samples)) == ("npu:0", FIFTY_CODES)
    expected = {"device": "npu:0", "use_fp16": True, "use_cuda_kernel": False}
    assert service.asked()[0].items() >= expected.items()
    assert "warning" not in service.log.read_text()


def test_a_request_overrides_the_variables_and_names_a_voice(variables):
    body = {"text": "Hello.", "voice": "ada", "streaming_mode": "segment", "do_sample": False}
    with serving(variables, USE_FP16="0", CHUNK_MS="40", MAX_MEL_TOKENS="900") as service:
        reply = httpx.post(f"{service.url}/indextts", json=body, trust_env=False, timeout=60)
    assert (reply.status_code, len(reply.content) / 2) == (200, FIFTY_CODES)
    built, *_, last = service.asked()
    assert (built["use_fp16"], last["max_mel_tokens"]) == (False, 900)
    assert last["clip_bytes"] == len(ADAS_CLIP)
    assert service.log.read_text().count("OMNIRT_INDEXTTS_CHUNK_MS has no effect") == 1


def test_a_bad_variable_stops_the_start(variables):
    command = [sys.executable, "-m", "voicehub_cli", "serve-text2audio", "--port", "0"]
    environment = os.environ | variables | {"OMNIRT_INDEXTTS_TOP_P": "8"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
    assert (done.returncode, "error: OMNIRT_INDEXTTS_TOP_P" in done.stderr) == (2, True)


def test_help_lists_omnirts_commands_apart():
    command = [sys.executable, "-m", "voicehub_cli", "--help"]
    ours, _, theirs = subprocess.check_output(command, text=True).partition("OmniRT's commands")
    assert re.findall(r"(?m)^  (\S+)", theirs) == ["generate", "profile", "serve-text2audio"]
    assert {"say", "serve"} <= set(listed := re.findall(r"(?m)^    (\S+)", ours))
    assert not {"generate", "profile", "serve-text2audio"} & set(listed)
