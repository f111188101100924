"""The commands of OmniRT's speech guide, with the program's name changed and our servers' ports.

Its `serve-text2audio` commands are in tests/indextts/test_serve_text2audio.py.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import soundfile

from tests import docs
from tests.environments import started
from voicehub import VoiceHubWarning
from voicehub_testing import FakeEngine, Server, tone_wav

sys.path.append(str(docs.ROOT / "packages/soulx/tests"))
from fake_soulx import FakeSoulX, fields_of, voice

TEXT, TRANSCRIPT = "The ferry leaves at six.", "Welcome back to the show."
QWEN = "Qwen/Qwen3-TTS-12Hz-1.7B-CustomVoice"
CLONE = f'--prompt "{TEXT}" --audio inputs/reference.wav --reference-text "{TRANSCRIPT}"'
#: The Triton test model makes 1920 samples for each letter.
TRITON_SAMPLES = 1920 * sum(map(str.isalpha, TEXT))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "inputs").mkdir()
    for name, pitch in (("reference", 200), ("speaker_a", 300), ("speaker_b", 400)):
        (tmp_path / f"inputs/{name}.wav").write_bytes(tone_wav(pitch=pitch))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    return tmp_path


def shell(command):
    done = subprocess.run(command, shell=True, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


def spoken(flags):
    """Run `generate`, and read the audio and the report that it left in outputs/."""
    shell(f"voicehub generate {flags}")
    [audio], [report] = Path("outputs").glob("*.wav"), Path("outputs").glob("*.json")
    return soundfile.read(audio, dtype="float32")[0], json.loads(report.read_text())


def from_file(model, backend, inputs, config):
    request = {"task": "text2audio", "model": model, "backend": backend}
    Path("request.json").write_text(json.dumps(request | {"inputs": inputs, "config": config}))
    return spoken("--config request.json")


@pytest.mark.parametrize(
    ("flags", "seed", "recorded"),
    [
        ("--backend cuda --server-addr localhost --seed 42", 42, {"accelerator": "cuda"}),
        (
            "--backend ascend --server-addr 127.0.0.1 --service-accelerator ascend",
            None,
            {"accelerator": "ascend", "service_accelerator": "ascend"},
        ),
        (
            "--backend cuda --service-profile 146-triton-trtllm --server-addr 127.0.0.1 "
            "--token2wav-instances 2 --vocoder-instances 2 "
            "--kv-cache-free-gpu-memory-fraction 0.2 --seed 42",
            42,
            {"accelerator": "cuda", "service_profile": "146-triton-trtllm"}
            | {"token2wav_instances": 2, "vocoder_instances": 2}
            | {"kv_cache_free_gpu_memory_fraction": 0.2},
        ),
    ],
    ids=["plain", "ascend", "service profile"],
)
def test_cosyvoice(triton, flags, seed, recorded):
    model = "--task text2audio --model cosyvoice3-triton-trtllm"
    audio, report = spoken(f"{model} {CLONE} {flags} --server-port {triton.port}")
    assert (len(audio), report["recorded_only"]) == (TRITON_SAMPLES, recorded)
    heard = triton.notes()[-1]
    assert (heard["text"], heard["parameters"].get("seed")) == (TEXT, seed)
    assert TRANSCRIPT in heard["transcript"]


def test_cosyvoice_from_a_file(triton):
    inputs = {"prompt": TEXT, "audio": "inputs/reference.wav", "reference_text": TRANSCRIPT}
    config = {"server_addr": "localhost", "server_port": triton.port, "seed": 42}
    audio, _ = from_file("cosyvoice3-triton-trtllm", "cuda", inputs, config)
    assert len(audio) == TRITON_SAMPLES


def test_cosyvoice_from_python(triton):
    """The example in docs/reference/requests.md, which has the arguments of the guide's."""
    [example] = (code for code in docs.blocks("docs/reference/requests.md") if "text2audio" in code)
    with pytest.warns(VoiceHubWarning, match="stock server ignores"):
        result = docs.run(example, {"18001": str(triton.port)})["result"]
    assert soundfile.info(result.outputs[0].path).frames == TRITON_SAMPLES
    assert triton.notes()[-1]["parameters"]["seed"] == 42
    assert ["stock server ignores" in warning for warning in result.report["warnings"]] == [True]


@pytest.mark.parametrize("way", ["flags", "file", "variable"])
def test_vllm_omni(way, monkeypatch):
    flags = (
        f'--task text2audio --model vllm-omni-speech --prompt "{TEXT}" --backend auto '
        f"--upstream-model {QWEN} --voice vivian --language English"
    )
    with FakeEngine() as engine:
        if way == "file":
            config = {"server_url": engine.endpoint, "upstream_model": QWEN, "voice": "vivian"}
            config |= {"language": "English", "response_format": "wav"}
            audio, _ = from_file("vllm-omni-speech", "auto", {"prompt": TEXT}, config)
        elif way == "variable":
            monkeypatch.setenv("OMNIRT_VLLM_OMNI_SPEECH_URL", engine.endpoint)
            audio, _ = spoken(flags)
        else:
            audio, _ = spoken(f"{flags} --server-url {engine.endpoint}")
    assert (audio == engine.speech(TEXT)).all()
    asked = {"model": QWEN, "voice": "vivian", "language": "English"}
    assert engine.spoken[0].items() >= asked.items()


def test_the_curl_to_the_speech_route(folder):
    body = {"model": QWEN, "input": TEXT, "voice": "vivian", "language": "English"}
    with FakeEngine(served=QWEN) as engine:
        serve = ["-m", "voicehub_cli", "serve", "--port", "0", "-m", QWEN]
        serve += ["--backend", "vllm", "--endpoint", engine.endpoint]
        listening = re.compile(r"API: (\S+)").search
        with started(
            Path(sys.executable), serve, folder / "log", listening, PYTHONPYCACHEPREFIX=""
        ) as found:
            shell(
                f"curl -sS -X POST {found[1]}/audio/speech -H 'content-type: application/json' "
                f"-d '{json.dumps(body | {'response_format': 'wav'})}' -o speech.wav"
            )
    assert (soundfile.read("speech.wav", dtype="float32")[0] == engine.speech(TEXT)).all()
    assert engine.spoken[0].items() >= body.items()


@pytest.mark.parametrize(
    ("flags", "seed"),
    [("--backend cuda --seed 42", ["42"]), ("--backend ascend --service-accelerator ascend", None)],
)
def test_soulx(flags, seed):
    model = "--task text2audio --model soulx-podcast-1.7b"
    with Server(service := FakeSoulX()) as server:
        audio, report = spoken(f"{model} {CLONE} {flags} --server-url {server.endpoint}")
    assert (audio == voice([(1, TEXT)])).all()
    fields = fields_of(service.requests[-1])
    assert (fields["prompt_texts"], fields.get("seed")) == ([TRANSCRIPT], seed)
    assert report["recorded_only"]["accelerator"] == flags.split()[1]


def test_soulx_from_a_file():
    inputs = {"prompt": TEXT, "audio": "inputs/reference.wav", "reference_text": TRANSCRIPT}
    sampling = {"seed": 42, "temperature": 0.7, "top_k": 40, "top_p": 0.9}
    sampling |= {"repetition_penalty": 1.1}
    with Server(service := FakeSoulX()) as server:
        config = {"server_url": server.endpoint, **sampling}
        audio, _ = from_file("soulx-podcast-1.7b", "cuda", inputs, config)
    assert (audio == voice([(1, TEXT)])).all()
    fields = fields_of(service.requests[-1])
    assert {name: float(*fields[name]) for name in sampling} == sampling


def test_soulx_with_two_speakers():
    inputs = {"prompt": f"[S1] {TEXT}\n[S2] So soon?\n", "audio": "inputs/speaker_a.wav"}
    config = {"prompt_audios": ["inputs/speaker_a.wav", "inputs/speaker_b.wav"], "seed": 42}
    config["prompt_texts"] = [TRANSCRIPT, "Thank you for having me."]
    with Server(FakeSoulX()) as server:
        config["server_url"] = server.endpoint
        audio, _ = from_file("soulx-podcast-1.7b", "cuda", inputs, config)
    assert (audio == voice([(1, TEXT), (2, "So soon?")])).all()


def test_profile_validate():
    """A profile of two CosyVoice deployments, with every key that OmniRT's own example uses."""
    entry = {"id": "cosyvoice3-triton-trtllm", "task": "text2audio", "backend": "cuda"}
    entry |= {"service": "text2audio.service.v1", "concurrency": 1, "warmup": {"prompt": "你好。"}}
    on_triton = {"service_profile": "grpc", "server_addr": "127.0.0.1", "server_port": 7001}
    on_triton |= {"model_name": "cosyvoice3", "service_accelerator": "cuda", "sample_rate": 24000}
    on_triton |= {"token2wav_instances": 4, "vocoder_instances": 4, "triton_http_port": 7000}
    on_triton |= {"kv_cache_free_gpu_memory_fraction": 0.4, "triton_metrics_port": 7002}
    on_http = {"stream_server_url": "http://127.0.0.1:7003", "flow_n_timesteps": 5}
    on_http |= {"token_hop_len": 4, "token_max_hop_len": 16, "stream_scale_factor": 2}
    on_http |= {"max_token_text_ratio": 5.0, "min_token_text_ratio": 1.0}
    on_http |= {"stop_token_mask": "all_stop_token_ids", "zero_shot_cache_id": "host"}
    profile = {"name": "studio", "version": "1.0.0", "description": "Two deployments."}
    profile |= {"defaults": {"triton_grpc_port": 7001}, "environment": {"STUDIO": "a"}}
    profile["models"] = [
        entry | {"port": 7001, "config": on_triton},
        entry | {"port": 7003, "config": on_http, "resources": {"flow_decoder_trt": True}},
    ]
    Path("profile.yaml").write_text(json.dumps(profile))
    findings = json.loads(shell("voicehub profile validate profile.yaml --json"))
    assert findings == {"ok": True, "kind": "profile", "problems": []}
