"""CosyVoice's triton backend, against the real server."""

import asyncio
import io
import re
import socket

import numpy as np
import pytest
import soundfile
import trustme

import voicehub
from tests.services.conftest import serve_triton
from voicehub_testing.conformance import FamilyConformance

LETTER = 1920


def clip(level, rate=44100):
    """Two seconds of a slow swell to this level, which survives resampling."""
    swell = level * np.hanning(2 * rate)
    soundfile.write(wav := io.BytesIO(), swell, rate, format="WAV")
    return wav.getvalue()


VOICE = {"reference_audio": clip(0.5), "reference_text": "参考 words."}


def connect(endpoint, **config):
    return voicehub.AutoModelForTextToSpeech.from_pretrained(
        model_type="cosyvoice",
        llm_backend="triton",
        llm_backend_config={"endpoint": endpoint, **config},
    )


@pytest.fixture
def model(triton):
    with connect(triton.endpoint) as model:
        yield model


@pytest.mark.parametrize("name", [None, "whole"])
def test_whole(triton, name):
    with connect(triton.endpoint, model=name) as model:
        output = model.generate("你好, good morning.", **VOICE)
    assert (len(output.audio), output.sample_rate) == (13 * LETTER, 24000)
    assert np.allclose(output.audio, 0.5, atol=0.01)
    assert output.metadata["server_model"] == (name or "cosyvoice3")
    triton.wait_for(text="你好, good morning.", transcript="参考 words.", samples=32000)


def test_streamed(model):
    sizes = [len(chunk.audio) // 960 for chunk in model.stream("a" * 50, **VOICE)]
    assert sizes == [15, 25, 50, 10]


def test_closing_cancels_the_model(triton, model):
    with model.stream("Let it linger on.", **VOICE) as stream:
        assert len(next(stream).audio) == 15 * 960
    triton.wait_for(cancelled="Let it linger on.")


def test_cancelling_before_the_first_audio_reaches_the_model(triton, model):
    async def cancel():
        task = asyncio.create_task(model.agenerate("A stall.", **VOICE))
        await asyncio.to_thread(triton.wait_for, text="A stall.")
        task.cancel()
        await asyncio.wait([task])

    asyncio.run(cancel())
    triton.wait_for(cancelled="A stall.")


def test_the_deadline_reaches_the_model(triton):
    with (
        connect(triton.endpoint, timeout=1) as model,
        pytest.raises(voicehub.LLMBackendTimeoutError),
    ):
        model.generate("A long stall.", **VOICE)
    triton.wait_for(cancelled="A long stall.")


def test_a_failure_in_mid_stream_raises(model):
    stream = model.stream("This will break soon.", **VOICE)
    assert len(next(stream).audio) == 15 * 960
    with pytest.raises(voicehub.LLMBackendRequestError, match="out of memory") as failure:
        next(stream)
    assert failure.value.discard


def test_a_stream_without_audio_raises(model):
    with pytest.raises(voicehub.LLMBackendRequestError, match="empty"):
        model.generate("Stay mute.", **VOICE)


def test_long_text_stays_under_the_silent_cut(model):
    output = model.generate("Twenty letters are here. " * 60, **VOICE)
    assert (len(output.audio), output.metadata["retries"]) == (1200 * LETTER, 0)


def test_a_take_that_meets_the_cut_is_split_or_raises(model):
    text = "They drawl all day long. " * 6  # 114 letters of 8 tokens
    output = model.generate(text, **VOICE)
    assert len(output.audio) == 114 * 4 * LETTER
    with pytest.raises(voicehub.TruncatedSpeechError, match="30 s"):
        list(model.stream(text, **VOICE))


@pytest.mark.parametrize("transcript", ["The same script.", "Be calm.<|endofprompt|>The same."])
def test_each_clip_keeps_its_voice_under_one_transcript(triton, transcript):
    for level in (0.2, 0.4, 0.2, 0.6):
        with connect(triton.endpoint) as model:
            output = model.generate(
                "Hello.", reference_audio=clip(level), reference_text=transcript
            )
        assert np.allclose(output.audio, level, atol=0.01)


def test_the_guard_holds_when_a_server_has_two_addresses(triton):
    for level, host in ((0.2, "127.0.0.1"), (0.4, "localhost")):
        with connect(triton.endpoint.replace("127.0.0.1", host)) as model:
            output = model.generate("Hello.", reference_audio=clip(level), reference_text="Twice.")
        assert np.allclose(output.audio, level, atol=0.01)


def test_closing_the_model_lets_a_stream_finish(model):
    with model.stream("A sentence that comes in several chunks.", **VOICE) as stream:
        first = next(stream)
        model.close()
        assert sum(len(chunk.audio) for chunk in [first, *stream]) == 33 * LETTER


def test_a_shared_server_is_guarded_without_a_shared_disk(model, monkeypatch, tmp_path):
    def speak(machine, level, **options):
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / machine))
        voice = {"reference_audio": clip(level), "reference_text": "Shared."}
        return round(float(model.generate("Hello.", **voice, **options).audio[0]), 1)

    assert [speak("a", 0.2), speak("b", 0.4), speak("b", 0.4, shared_server=True)] == [
        0.2,
        0.2,
        0.4,
    ]


def test_clips_without_a_transcript_keep_their_voices(model):
    for level in (0.2, 0.4):
        with pytest.warns(voicehub.VoiceHubWarning, match="reference_text"):
            output = model.generate("Hello.", reference_audio=clip(level))
        assert np.allclose(output.audio, level, atol=0.01)


def test_the_seed_is_forwarded_with_a_warning(triton, model):
    with pytest.warns(voicehub.VoiceHubWarning, match="stock server ignores it"):
        model.generate("Seeded.", seed=42, **VOICE)
    assert next(n for n in triton.notes() if n.get("text") == "Seeded.")["parameters"]["seed"] == 42


def test_probe_and_a_missing_model(triton, model):
    engine = model.probe()
    assert (engine.engine[:7], set(engine.models), engine.problems) == (
        "triton ",
        {"cosyvoice3", "whole"},
        (),
    )
    with connect(triton.endpoint, model="other") as other:
        assert other.probe().problems == ("It has no ready model named 'other'.",)
        with pytest.raises(voicehub.LLMBackendRequestError, match="unknown model: 'other'"):
            other.generate("Hello.", **VOICE)


def test_a_server_that_is_down_is_retried_and_named():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with (
            connect(f"http://127.0.0.1:{closed.getsockname()[1]}") as model,
            pytest.raises(voicehub.LLMBackendRequestError, match="Cannot reach") as failure,
        ):
            model.generate("Hello.", **VOICE, shared_server=True)
    assert failure.value.retries == 2


def test_tls_and_a_key(tmp_path, monkeypatch):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(
        pem := tmp_path / "own.pem"
    )
    flags = [
        *("--grpc-use-ssl=1", f"--grpc-server-cert={pem}", f"--grpc-server-key={pem}"),
        "--grpc-header-forward-pattern=authorization",
    ]
    with serve_triton(tmp_path, *flags) as server:
        endpoint, voice = f"https://127.0.0.1:{server.port}", VOICE | {"shared_server": True}
        with (
            connect(endpoint) as model,
            pytest.raises(voicehub.LLMBackendRequestError, match="CERTIFICATE"),
        ):
            model.generate("Hello.", max_retries=0, **voice)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        with connect(endpoint, api_key="open-sesame") as model:
            assert len(model.generate("Hello.", **voice).audio) == 5 * LETTER
        assert server.notes()[-1]["parameters"]["authorization"] == "Bearer open-sesame"


class TestConformance(FamilyConformance):
    model_type, backends = "cosyvoice", ("triton",)

    @pytest.fixture(autouse=True)
    def _server(self, triton, tmp_path):
        self.calls = (VOICE | {"reference_text": tmp_path.name},)  # new to the speaker cache
        self.endpoint, self.notes = triton.endpoint, triton.notes

    def effect(self, audio):
        return self.notes()[-1]


def test_the_launch_command_leaves_the_language_model_its_port(triton_server):
    server, folder = triton_server
    log = (folder / "triton.log").read_text()
    assert re.search(r"language model: .*trtllm-serve serve", log)
    assert re.findall(r"Started ([\w .:]*)", log) == [
        f"GRPCInferenceService at 127.0.0.1:{server.port}"
    ]
    assert "--grpc-port 18001  # " in connect("http://127.0.0.1:8000").launch_command()
