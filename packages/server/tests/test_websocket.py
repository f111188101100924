import json
import signal

import numpy as np
import pytest
from conftest import decode, entry, hear, samples, send, session
from websockets.exceptions import ConnectionClosed

from voicehub_testing import Fault

STORY = "One more sentence of the story. " * 20


def done(index=0, size=0):
    place = {"utterance_index": index, "sentence_index": 0}
    return {"type": "audio.done", **place, "total_bytes": size, "warnings": []}


def test_speech_starts_before_the_text_ends(gateway, engine):
    with session(gateway) as socket:
        for letter in "The first sentence. The sec":
            send(socket, "input.text", text=letter)
        start = json.loads(socket.recv(20))
        place = {"utterance_index": 0, "sentence_index": 0}
        assert "The first sentence. The sec".startswith(text := start.pop("sentence_text"))
        assert text.startswith("The first sentence.")
        assert start == {"type": "audio.start", "format": "pcm", "sample_rate": 24000, **place}
        send(socket, "input.text", text="ond one.")
        send(socket, "input.done")
        audio, end = hear(socket)
    assert end == done(size=len(audio))
    assert len(samples(audio)) == len(engine.speech("The first sentence. The second one."))


def test_a_flush_speaks_the_text_so_far_and_the_utterance_goes_on(gateway, engine):
    size = 0
    with session(gateway) as socket:
        send(socket, "input.flush")
        for text in ("Let me check that.", "It ships today."):
            send(socket, "input.text", text=text)
            for _ in range(2):
                send(socket, "input.flush")
            if not size:
                assert json.loads(socket.recv(20))["sentence_text"] == text
            audio = b""
            while len(samples(audio)) < len(engine.speech(text)):
                audio += socket.recv(20)
            assert np.array_equal(samples(audio), engine.speech(text))
            size += len(audio)
        send(socket, "input.done")
        assert json.loads(socket.recv(20)) == done(size=size)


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
            assert hear(socket)[1]["type"] == "audio.cancelled"
            assert np.array_equal(samples(hear(socket)[0]), paced.speech("Hi."))
    paced.wait_until(lambda: paced.requests[start].aborted)
    paced.wait_until(lambda: gateway.metric("active_requests", model="narrow") == 0)


def test_an_utterance_with_no_words_ends_with_no_audio(gateway, engine):
    with session(gateway) as socket:
        for text in ("", "\n", "🎉", "Hi."):
            send(socket, "input.text", text=text)
            send(socket, "input.done")
        assert [hear(socket) for _ in range(2)] == [(b"", done(index)) for index in range(2)]
        audio, end = hear(socket)
        assert (audio, end | {"warnings": []}) == (b"", done(2))
        assert "nothing to say" in end["warnings"][0]
        assert np.array_equal(samples(hear(socket)[0]), engine.speech("Hi."))


def test_an_interrupted_utterance_may_still_be_ended(gateway, engine):
    with session(gateway) as socket:
        send(socket, "session.config", response_format=None)
        send(socket, "input.text", text="Hello")
        for kind in ("input.cancel", "input.done"):
            send(socket, kind)
        send(socket, "input.text", text="Hi.")
        send(socket, "input.done")
        assert hear(socket)[1]["type"] == "audio.cancelled"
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


def test_text_that_stalls_is_a_408_and_sigterm_lets_an_utterance_end(serve, paced):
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


@pytest.mark.parametrize("kind", ["input.done", "input.flush", "session.close"])
def test_text_in_a_message_that_takes_none_is_an_error(gateway, kind):
    with session(gateway) as socket:
        send(socket, kind, text="By Friday.")
        assert hear(socket)[1]["message"] == "Send the text in input.text messages."
