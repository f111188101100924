"""The service's routes on the gateway, called as that service's clients call them."""

import sys
import time
from contextlib import contextmanager
from types import SimpleNamespace

import httpx
import numpy as np
import pytest
import yaml
from fake_makers import IndexTTS2, Script
from fake_service import Deployment, FakeService, speech

from tests import docs
from voicehub import AutoModelForTextToSpeech, ConfigFile, LLMBackendCompatibilityError
from voicehub_server import Gateway
from voicehub_testing import FakeEngine, Server, tone_wav

from .serving import serving

TEXT = "Good morning."
STREAM, FLAT = "/v1/text2audio/stream", "/v1/text2audio/indextts"
FIFTY_CODES = pytest.approx(86 * 256 * 16000 / 22050, abs=2)
#: The model speaks once as it loads, and once in the voice of the config.
WARM = 2


@contextmanager
def client_of(gateway):
    with serving(gateway) as url, httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
        for _ in range(1000):
            if client.get("/ready").is_success:
                break
            time.sleep(0.02)
        yield client


@pytest.fixture
def makers(tmp_path, monkeypatch):
    (folder := tmp_path / "checkpoints").mkdir()
    (folder / "config.yaml").write_text("version: 2.0\n")
    for name, pitch in (("default", 200), ("ada", 300), ("sad", 400)):
        (tmp_path / f"{name}.wav").write_bytes(tone_wav(pitch=pitch))
    monkeypatch.setattr(IndexTTS2, "script", Script(folder))
    monkeypatch.setitem(sys.modules, "indextts.infer_v2", SimpleNamespace(IndexTTS2=IndexTTS2))
    return IndexTTS2.script


@pytest.fixture
def client(makers, tmp_path):
    """The gateway of the docs' config file."""
    (path := tmp_path / "voicehub.yaml").write_text(
        docs.blocks("docs/guides/indextts.md", "yaml")[0]
    )
    with client_of(Gateway(config=ConfigFile(path))) as client:
        yield client


def samples(reply):
    assert reply.status_code == 200, reply.text
    assert reply.headers["content-type"] == "audio/L16; rate=16000; channels=1"
    assert reply.headers["x-audio-sample-rate"] == "16000"
    return np.frombuffer(reply.content, "<i2")


def test_the_model_is_resident_and_warm_before_any_caller(makers, client):
    assert (len(makers.built), len(makers.segments)) == (1, WARM)
    for path in (STREAM, FLAT):
        assert len(samples(client.post(path, json={"text": TEXT}))) == FIFTY_CODES
    assert len(makers.built) == 1


def test_a_whole_set_of_settings_works_and_the_idle_ones_are_named(makers, client):
    settings = {"streaming_mode": "token-window", "token_window_size": 20, "num_beams": 3}
    settings |= {"top_k": 9, "max_mel_tokens": 900, "emo_alpha": 0.6, "emo_text": None}
    flat = {"model": "IndexTeam/IndexTTS-2", "voice": "", **settings}
    nested = {"model": "indextts", "speaker_profile": "ada", "config": settings, "stream": True}
    nested |= {"reference_text": "Hello.", "audio_format": "pcm_s16le", "prompt_audio": None}
    for path, fields in ((FLAT, flat), (STREAM, nested)):
        reply = client.post(path, json={"text": TEXT, **fields})
        assert len(samples(reply)) == FIFTY_CODES
        assert reply.headers["x-voicehub-ignored"].startswith("num_beams")
        used = makers.segments[-1]
        assert (used["top_k"], used["max_generate_length"], used["num_beams"]) == (9, 900, 1)
    assert makers.clips_read == WARM + 2  # the makers keep only the last


def test_a_voices_own_emotion_can_be_weakened(client):
    body = {"text": TEXT, "voice": "ada", "do_sample": False}
    full, weak = (client.post(FLAT, json=body | {"emo_alpha": alpha}) for alpha in (1, 0.2))
    assert not np.array_equal(samples(full), samples(weak))


@pytest.mark.parametrize(
    ("path", "fields", "status"),
    [
        (STREAM, {"text": " "}, 400),
        (STREAM, {"text": 5}, 400),
        (STREAM, {"model": "other"}, 404),
        (STREAM, {"audio_format": "wav"}, 400),
        (STREAM, {"config": [1]}, 400),
        (STREAM, {"config": {"max_retries": 10}}, 400),
        (FLAT, {"voice": "nobody"}, 400),
        (FLAT, {"voice": ["ada"]}, 400),
        (FLAT, {"emo_vector": [1]}, 400),
        (FLAT, {"streaming_mode": {}}, 400),
        (FLAT, {"top_kk": 5}, 400),
        ("/v1/text2audio/warmup", {"text": 5}, 400),
        ("/v1/text2audio/warmup", {"model": "other"}, 404),
    ],
)
def test_bad_requests(makers, client, path, fields, status):
    assert client.post(path, json={"text": TEXT, **fields}).status_code == status
    assert len(makers.segments) == WARM


def test_a_cut_take_breaks_the_stream(client):
    with pytest.raises(httpx.RemoteProtocolError):
        client.post(FLAT, json={"text": TEXT, "max_mel_tokens": 45, "token_window_size": 10})


def test_a_hang_up_frees_the_model(makers, client):
    makers.codes, makers.step_seconds = [1000, 50], 0.005
    with client.stream("POST", FLAT, json={"text": TEXT, "token_window_size": 10}) as reply:
        next(reply.iter_raw())
    assert len(samples(client.post(FLAT, json={"text": TEXT}))) == FIFTY_CODES
    assert len(makers.steps) < 500


def test_the_status_has_the_settings_and_no_path(makers, client, tmp_path):
    reply = client.get("/v1/text2audio/models")
    [status] = reply.json()["statuses"]
    assert reply.json()["adapter_schema"] == "text2audio.service.v1"
    expected = {"id": "indextts", "ready": True, "connected": True, "sample_rate": 16000}
    expected |= {"streaming_granularity": "token_window", "token_window_hop": 96, "voices": ["ada"]}
    assert expected.items() <= status.items()
    assert str(tmp_path) not in reply.text
    assert client.get("/models").json() == reply.json()
    assert client.get("/v1/text2audio/metrics").json()["ready_count"] == 1
    assert client.get("/v1/text2audio/health").json()["ok"] is True
    assert client.get("/healthz").json() == {"ok": True}
    for path in ("/warmup", "/v1/text2audio/warmup"):
        assert client.post(path, json={"text": "Hi.", "max_chunks": 1}).json()["ok"] is True
    assert len(makers.segments) == WARM + 2


def test_our_own_client_speaks_through_it(client):
    with AutoModelForTextToSpeech.from_pretrained(
        model_type="indextts", llm_backend_config={"endpoint": str(client.base_url)}
    ) as model:
        assert len(model.generate(TEXT, voice="ada").audio) == FIFTY_CODES
        assert model.probe().problems == ()
        with pytest.raises(LLMBackendCompatibilityError, match="It has: ada"):
            model.generate(TEXT, voice="nobody")


@pytest.fixture
def service(tmp_path):
    (folder := tmp_path / "service").mkdir()
    with Server(FakeService(deployment := Deployment(folder))) as server:
        deployment.url = server.endpoint
        yield deployment


@pytest.fixture
def front(service, tmp_path):
    """A gateway in front of the service."""
    config = {"models": {"main": {"model_type": "indextts", "endpoint": service.url}}}
    (path := tmp_path / "front.yaml").write_text(yaml.safe_dump(config))
    with client_of(Gateway(config=ConfigFile(path))) as client:
        yield client


def test_in_front_of_the_service_the_bytes_are_the_same(service, front):
    assert np.array_equal(
        samples(front.post(FLAT, json={"text": TEXT, "voice": "ada"})), speech(TEXT)
    )
    assert service.spoken[0][1].endswith("ada/prompt.wav")


@pytest.mark.parametrize("name", ["prompt_audio", "emo_audio_prompt", "ref_audio", "emo_audio"])
def test_no_caller_can_name_a_file(makers, client, service, front, tmp_path, name):
    path = {name: str(tmp_path / "sad.wav")}
    for gateway in (client, front):
        for route, fields in [
            (FLAT, {"text": TEXT, **path}),
            (STREAM, {"text": TEXT, **path}),
            (STREAM, {"text": TEXT, "config": path}),
            ("/v1/audio/speech", {"input": TEXT, **path}),
        ]:
            assert gateway.post(route, json=fields).status_code == 400
    assert (len(makers.segments), service.spoken) == (WARM, [])


def test_a_file_is_refused_even_where_it_would_be_idle(client, tmp_path):
    fields = {"text": TEXT, "emo_text": "Oh!", "emo_audio": str(tmp_path / "sad.wav")}
    assert client.post(FLAT, json=fields).status_code == 400


def test_with_no_such_model_the_runtime_is_disabled():
    with FakeEngine() as engine:
        model = engine.model("Qwen/Qwen3-TTS-12Hz-1.7B-CustomVoice", "qwen3tts")
        with client_of(Gateway({"main": model})) as client:
            [status] = client.get("/v1/text2audio/models").json()["statuses"]
            assert (status["connected"], status["reason"]) == (False, "runtime_disabled")
            assert client.post(FLAT, json={"text": TEXT}).status_code == 503
            assert client.get("/models").status_code == 404


def test_the_docs_examples(makers, service, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    on_service, native = docs.blocks("docs/guides/indextts.md")
    assert len(docs.run(on_service, {"http://127.0.0.1:9012": service.url})["output"].audio) > 16000
    assert [len(chunk) > 0 for chunk in docs.run(native)["chunks"]] == [True, True]
