"""The fake is checked with a plain HTTP client, so that it does not merely agree with ours."""

import base64
import io
import json
import socket
import subprocess
import sys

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


@pytest.mark.parametrize("dialect", ["vllm", "sglang", "openai"])
@pytest.mark.parametrize("form", [{}, {"stream_format": "audio"}, {"stream_format": "sse"}])
def test_speech_can_be_missing_from_a_clean_reply(dialect, form):
    def samples(fault):
        engine.fail(fault, times=1)
        reply = post(engine, **form)
        data = reply.raise_for_status().content
        if form.get("stream_format") == "sse":
            lines = reply.text.splitlines()
            *deltas, done = (json.loads(line[5:]) for line in lines if line.startswith("data:"))
            assert (done["type"], done.get("finish_reason", "stop")) == (
                "speech.audio.done",
                "stop",
            )
            data = b"".join(base64.b64decode(delta["audio"]) for delta in deltas)
        return np.frombuffer(data[44:] if data.startswith(b"RIFF") else data, "<i2")

    with FakeEngine(dialect) as engine:
        silent, hiss, short = map(samples, (Fault.SILENT, Fault.HISS, Fault.TOO_SHORT))
    good = engine.speech("Two words") * 32768
    assert (len(silent), set(silent)) == (len(good), {0})
    assert (len(hiss), set(hiss)) == (len(good), {-1, 0, 1})
    assert np.array_equal(short, good[: len(good) // 20])


def test_a_token_route_stops_early_and_refuses_to_stage_silence():
    def complete(fault):
        engine.fail(fault, times=1)
        body = {"prompt": [1], "max_tokens": 99}
        return httpx.post(f"{engine.endpoint}/v1/completions", json=body, trust_env=False)

    with FakeEngine() as engine:
        engine.tokens = list(range(41))
        (choice,) = complete(Fault.TOO_SHORT).json()["choices"]
        assert (choice["token_ids"], choice["finish_reason"]) == ([0, 1, 40], "stop")
        assert [complete(fault).status_code for fault in (Fault.SILENT, Fault.HISS)] == [501, 501]


def test_the_program_takes_a_port_and_answers_a_health_check():
    with FakeEngine() as first:
        port = str(httpx.URL(first.endpoint).port)
        command = [sys.executable, "-m", "voicehub_testing", "--port", port]
        taken = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (taken.returncode, f"Cannot listen on port {port}" in taken.stderr) == (2, True)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as second:
        try:
            assert second.stdout.readline().strip() == first.endpoint
            assert httpx.get(f"{first.endpoint}/health", trust_env=False).status_code == 200
        finally:
            second.kill()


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
