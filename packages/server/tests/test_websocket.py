import json
import signal

import numpy as np
import pytest
from conftest import decode, entry, samples
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from voicehub_testing import Fault

STORY = "One more sentence of the story. " * 20


def session(gateway):
    return connect(f"ws{gateway.url[4:]}/v1/audio/speech/stream", proxy=None, max_queue=None)


def send(socket, kind, **fields):
    socket.send(json.dumps({"type": kind, **fields}))


def hear(socket):
    """The audio of one utterance, and the event that ends it."""
    audio = b""
    while True:
        if isinstance(message := socket.recv(20), bytes):
            audio += message
        elif (event := json.loads(message))["type"] != "audio.start":
            return audio, event


def test_speech_starts_before_the_text_ends(gateway, engine):
    with session(gateway) as socket:
        for letter in "The first sentence. The sec":
            send(socket, "input.text", text=letter)
        start = json.loads(socket.recv(20))
        assert start == {"type": "audio.start", "format": "pcm", "sample_rate": 24000}
        send(socket, "input.text", text="ond one.")
        send(socket, "input.done")
        audio, end = hear(socket)
    assert end == {"type": "audio.done"}
    assert len(samples(audio)) == len(engine.speech("The first sentence. The second one."))


def test_utterances_follow_in_order_each_with_its_own_settings(gateway, engine):
    with session(gateway) as socket:
        for text, voice in (("One.", "ryan"), ("And two.", "narrator")):
            send(socket, "session.config", voice=voice, response_format="flac")
            send(socket, "input.text", text=text)
            send(socket, "input.done")
        for text in ("One.", "And two."):
            assert np.array_equal(decode(hear(socket)[0])[0], engine.speech(text))
    assert [body["voice"] for body in engine.spoken[-2:]] == ["ryan", "vivian"]


@pytest.mark.parametrize("leaves", [True, False])
def test_cancelling_or_leaving_ends_the_engines_work(gateway, paced, leaves):
    start = len(paced.requests)
    with session(gateway) as socket:
        send(socket, "session.config", model="narrow")
        send(socket, "input.text", text=STORY)
        socket.recv(20)
        if not leaves:
            send(socket, "input.cancel")
            send(socket, "input.text", text="Hi.")
            send(socket, "input.done")
            assert hear(socket)[1] == {"type": "audio.cancelled"}
            assert np.array_equal(samples(hear(socket)[0]), paced.speech("Hi."))
    paced.wait_until(lambda: paced.requests[start].aborted)
    paced.wait_until(lambda: gateway.metric("active_requests", model="narrow") == 0)


def test_an_utterance_with_no_words_ends_with_no_audio(gateway, engine):
    with session(gateway) as socket:
        for text in ("", "\n", "🎉", "Hi."):
            send(socket, "input.text", text=text)
            send(socket, "input.done")
        assert [hear(socket) for _ in range(3)] == 3 * [(b"", {"type": "audio.done"})]
        assert np.array_equal(samples(hear(socket)[0]), engine.speech("Hi."))


def test_an_interrupted_utterance_may_still_be_ended(gateway, engine):
    with session(gateway) as socket:
        send(socket, "session.config", response_format=None)
        send(socket, "input.text", text="Hello")
        for kind in ("input.cancel", "input.done"):
            send(socket, kind)
        send(socket, "input.text", text="Hi.")
        send(socket, "input.done")
        assert hear(socket)[1] == {"type": "audio.cancelled"}
        assert np.array_equal(samples(hear(socket)[0]), engine.speech("Hi."))


@pytest.mark.parametrize(
    ("message", "problem"),
    [
        ("Hello", "not JSON"),
        ({"type": "speak"}, "Unexpected type 'speak'"),
        ({"type": "input.text", "text": 7}, "as a string"),
        ({"type": "input.text", "text": "a" * 5001}, "limit of 5000"),
        ({"type": "session.config", "model": "nope"}, "no model 'nope'"),
        ({"type": "session.config", "model": "cloner", "ref_audio": "a.wav"}, "cannot name a file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_an_error_and_then_the_end(gateway, message, problem):
    with session(gateway) as socket:
        socket.send(message if isinstance(message, str) else json.dumps(message))
        error = hear(socket)[1]
        assert (error["status"], problem in error["error"]["message"]) == (400, True)
        with pytest.raises(ConnectionClosed, match="1008"):
            socket.recv(20)


def test_an_engine_that_dies_is_an_error_and_not_an_end(gateway, paced):
    paced.fail(Fault.BROKEN, times=1)
    with session(gateway) as socket:
        send(socket, "session.config", model="paced")
        send(socket, "input.text", text="Hello there. ")
        audio, event = hear(socket)
    assert (len(audio) > 0, event["type"], event["status"]) == (True, "error", 502)


def test_text_that_stalls_loses_its_slot_and_sigterm_lets_an_utterance_end(serve, paced):
    gateway = serve({"models": {"main": entry(paced)}, "server": {"idle_seconds": 1}})
    with session(gateway) as socket:
        send(socket, "input.text", text="And then")
        assert hear(socket)[1]["status"] == 408
    with session(gateway) as socket:
        send(socket, "input.text", text=STORY[:64])
        send(socket, "input.done")
        socket.recv(20)
        gateway.process.send_signal(signal.SIGTERM)
        gateway.wait_for("Stopping")
        send(socket, "session.config", voice="vivian")  # for an utterance that will never be
        audio, event = hear(socket)
        assert (len(samples(audio)), event["type"]) == (len(paced.speech(STORY[:64])), "audio.done")
        with pytest.raises(ConnectionClosed, match="1012"):
            socket.recv(20)
    assert gateway.process.wait(20) == 0
