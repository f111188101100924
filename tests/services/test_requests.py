"""The example requests and the docs' examples, each against its service."""

import json
import shutil
import subprocess
import sys

import pytest
import soundfile
import yaml

from tests import docs
from voicehub_cli import RequestFile
from voicehub_testing import FakeEngine, Server, tone_wav

sys.path += [str(docs.ROOT / f"packages/{name}/tests") for name in ("soulx", "indextts")]
from fake_service import Deployment, FakeService
from fake_soulx import FakeSoulX, voice


@pytest.fixture
def folder(tmp_path, monkeypatch):
    shutil.copytree(docs.ROOT / "examples/requests", folder := tmp_path / "requests")
    for name, pitch in (("host", 200), ("guest", 300)):
        (folder / f"{name}.wav").write_bytes(tone_wav(pitch=pitch))
    monkeypatch.chdir(folder)
    return folder


def voicehub(*arguments, status=0):
    command = [sys.executable, "-m", "voicehub_cli", *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done.stdout or done.stderr


def run(folder, name, endpoint):
    """Run an example, with every port of the example profile moved to this endpoint's."""
    profile = yaml.safe_load((folder / "profile.yaml").read_text())
    for entry in profile["models"]:
        entry["port"] = int(endpoint.rpartition(":")[2])
    (folder / "here.json").write_text(json.dumps(profile))
    report = json.loads(voicehub("run", name, "--profile", "here.json", "--json"))
    audio, rate = soundfile.read(report["outputs"][0]["path"], dtype="float32")
    assert report["metadata"]["audio_seconds"] == pytest.approx(len(audio) / rate)
    return audio, report


def test_every_example_is_valid(folder):
    verdicts = [voicehub("validate", path.name) for path in folder.glob("*.yaml")]
    assert sorted(line.split()[-1] for line in verdicts) == ["profile"] + ["request"] * 5


def test_cosyvoice(folder, triton):
    audio, report = run(folder, "cosyvoice.yaml", triton.endpoint)
    assert (len(audio), report["metadata"]["chunks"]) == (27 * 1920, 3)
    recorded = report["recorded_only"]
    assert (recorded["accelerator"], recorded["token2wav_instances"]) == ("cuda", 2)
    assert recorded["vocoder_instances"] == 2


def test_podcast(folder):
    with Server(FakeSoulX()) as server:
        audio, report = run(folder, "podcast.yaml", server.endpoint)
    host = "Today we talk about ferries. Did you come by boat?"
    assert (audio == voice([(1, host), (2, "I did. <|laughter|> It was late.")])).all()
    assert report["request"]["options"]["temperature"] == 0.7


def test_a_podcast_with_lists_of_unequal_length(folder):
    text = (folder / "podcast.yaml").read_text().replace(", guest.wav", "")
    (folder / "bad.yaml").write_text(text.replace("config:", "  audio: host.wav\nconfig:"))
    message = voicehub("validate", "bad.yaml", status=2)
    assert "(config.prompt_audios): prompt_audios has 1 and prompt_texts has 2" in message


def test_one_speaker_may_be_a_scalar_beside_the_inputs_transcript(folder):
    request = {
        "task": "text2audio",
        "model": "soulx-podcast-1.7b",
        "inputs": {"prompt": "Hello.", "audio": "guest.wav", "reference_text": "Welcome."},
        "config": {"prompt_audios": "host.wav", "prompt_texts": []},
    }
    (folder / "one.json").write_text(json.dumps(request))
    options = RequestFile("one.json").report["request"]["options"]
    assert options == {"prompt_audios": ["host.wav"], "reference_text": "Welcome."}


def test_vllm_omni(folder):
    with FakeEngine() as engine:
        audio, report = run(folder, "vllm-omni.yaml", engine.endpoint)
    assert (audio == engine.speech("The ferry leaves at half past six.")).all()
    assert report["outputs"][0]["path"].endswith(".flac")
    assert engine.spoken[0]["model"] == "Qwen/Qwen3-TTS-12Hz-1.7B-CustomVoice"


def test_indextts(folder):
    with Server(FakeService(Deployment(folder))) as server:
        audio, report = run(folder, "indextts.yaml", server.endpoint)
    assert (len(audio) > 16000, report["recorded_only"]["accelerator"]) == (True, "ascend")


def test_the_services_page(folder, triton):
    on_triton, podcast = docs.blocks("docs/guides/services.md")
    chunks = docs.run(on_triton, {"http://127.0.0.1:18001": triton.endpoint})["chunks"]
    assert sum(map(len, chunks)) == 27 * 1920
    with Server(FakeSoulX()) as server:
        docs.run(podcast, {"http://127.0.0.1:8000": server.endpoint})
    assert soundfile.info("podcast.wav").duration > 2


def test_the_requests_page(folder):
    (folder / "morning.yaml").write_text(*docs.blocks("docs/reference/requests.md", "yaml"))
    docs.run(docs.blocks("docs/reference/requests.md")[0])
    assert 0.5 < soundfile.info("outputs/morning.mp3").duration < 3
