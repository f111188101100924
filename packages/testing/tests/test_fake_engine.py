"""The fake is checked with a plain HTTP client, so that it does not merely agree with ours."""

import base64
import io
import json
import socket

import httpx
import numpy as np
import pytest
import soundfile

from voicehub_testing import FakeEngine, Fault, tone_wav


def post(engine, **body):
    return httpx.post(
        f"{engine.endpoint}/v1/audio/speech", json={"input": "Two words", **body}, trust_env=False
    )


def test_a_whole_reply_is_a_wav_of_the_texts_own_sound():
    with FakeEngine(sample_rate=48000, channels=2) as engine:
        audio, rate = soundfile.read(io.BytesIO(post(engine).content), dtype="float32")
    assert (rate, audio.shape) == (48000, (8 * 2880, 2))
    assert np.array_equal(audio[:, 1], engine.speech("Two words"))
    assert not np.array_equal(engine.speech("Two words"), engine.speech("words Two"))


def test_stream_true_means_events_on_vllm_and_raw_pcm_on_sglang():
    with FakeEngine("vllm") as vllm, FakeEngine("sglang") as sglang:
        lines, raw = post(vllm, stream=True).text.splitlines(), post(sglang, stream=True)
    header, *deltas, done = (json.loads(line[5:]) for line in lines if line.startswith("data:"))
    assert base64.b64decode(header["audio"])[:8] == b"RIFF\xff\xff\xff\xff"
    assert b"".join(base64.b64decode(delta["audio"]) for delta in deltas) == raw.content
    assert (done["type"], raw.headers["x-sample-rate"], len(raw.content)) == (
        "speech.audio.done",
        "24000",
        2 * 8 * 1440,
    )


def test_a_fault_applies_when_and_as_often_as_asked():
    with FakeEngine() as engine:
        engine.fail(Fault.BUSY, times=2, when=lambda text: text == "Busy")
        assert [
            post(engine, input=text).status_code for text in ("Fine", "Busy", "Busy", "Busy")
        ] == [200, 503, 503, 200]
    assert (len(engine.spoken), engine.connections) == (4, 4)


@pytest.mark.parametrize("fault", [Fault.BROKEN, Fault.DROP])
def test_a_connection_can_break(fault):
    with FakeEngine() as engine:
        engine.fail(fault)
        with pytest.raises(httpx.RemoteProtocolError):
            post(engine)


def test_a_hang_up_is_noticed():
    with FakeEngine() as engine:
        engine.fail(Fault.HANG)
        with pytest.raises(httpx.ReadTimeout):
            httpx.post(
                f"{engine.endpoint}/v1/audio/speech",
                json={"input": "Hi"},
                timeout=0.2,
                trust_env=False,
            )
        engine.wait_until(lambda: engine.requests[0].aborted)


@pytest.mark.parametrize(
    "rest", [b"Host: a", b"Content-Length: 9\r\n\r\n", b'Content-Length: 9\r\n\r\n{"in']
)
def test_a_request_that_is_cut_short_is_not_one(rest):
    with FakeEngine() as engine:
        with socket.create_connection(("127.0.0.1", httpx.URL(engine.endpoint).port), 10) as client:
            client.sendall(b"POST /v1/audio/speech HTTP/1.1\r\n" + rest)
            client.shutdown(socket.SHUT_WR)
            assert client.recv(1) == b""
        assert engine.requests == []


def test_a_tone_has_the_shape_that_was_asked_for():
    info = soundfile.info(io.BytesIO(tone_wav(1.5, 16000, 2)))
    assert (info.frames, info.samplerate, info.channels) == (24000, 16000, 2)
