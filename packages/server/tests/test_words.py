"""Word timings in events, and how far a cancelled utterance got."""

import json
from base64 import b64decode

import numpy as np
import pytest
from conftest import refusal, samples, send, serving, session

TEXT = "It is **not** far. Turn left, then right."
WORDS = ["It", "is", "not", "far", "Turn", "left", "then", "right"]


@pytest.fixture(scope="module")
def timed(tmp_path_factory):
    config = {"models": {"main": {"model_type": "counter", "options": {"piece_chars": 24}}}}
    with serving(tmp_path_factory.mktemp("timed"), config) as running:
        yield running


def assert_each_word_is_at_its_tone(words, pcm, rate):
    assert [word["text"] for word in words] == WORDS
    assert [TEXT[slice(*word["span"])] for word in words] == WORDS
    loud = np.flatnonzero(np.abs(samples(pcm)) > 0.1) / rate
    gaps = np.flatnonzero(np.diff(loud) > 0.03)
    assert [word["start"] for word in words] == pytest.approx(loud[np.r_[0, gaps + 1]], abs=0.06)
    assert [word["end"] for word in words] == pytest.approx(loud[np.r_[gaps, -1]], abs=0.06)


@pytest.mark.parametrize(("speed", "rate"), [(1, 24000), (0.7, 8000), (2, 44100)])
def test_events_time_each_word_at_any_speed(timed, speed, rate):
    reply = timed.speak(TEXT, word_timings=True, stream_format="sse", speed=speed, sample_rate=rate)
    events = [json.loads(line[6:]) for line in reply.text.splitlines() if line]
    words = [w for event in events if event["type"] == "speech.audio.words" for w in event["words"]]
    pcm = b"".join(b64decode(event.get("audio", "")) for event in events)
    assert_each_word_is_at_its_tone(words, pcm, rate)
    assert "speech.audio.words" not in timed.speak(TEXT, stream_format="sse").text


@pytest.mark.parametrize("streamed", [True, False])
def test_the_websocket_times_each_utterance_from_its_own_start(timed, streamed):
    with session(timed) as socket:
        send(socket, "session.config", word_timings=True, speed=1.5, stream_audio=streamed)
        for index in range(2):
            for start in range(0, len(TEXT), 3):
                send(socket, "input.text", text=TEXT[start : start + 3])
            send(socket, "input.done")
            pcm, words = b"", []
            for message in socket:
                if isinstance(message, bytes):
                    pcm += message
                elif (event := json.loads(message))["type"] == "audio.words":
                    assert event["utterance_index"] == index
                    words += event["words"]
                elif event["type"] == "session.done":
                    break
            assert_each_word_is_at_its_tone(words, pcm, 24000)


@pytest.mark.parametrize(
    "fields",
    [
        {"word_timings": True},
        {"word_timings": True, "stream": False},
        {"extra_params": {"word_timings": True}},
    ],
)
def test_plain_audio_refuses_to_drop_the_words(timed, fields):
    assert "Set stream_format to sse" in refusal(timed.speak(TEXT, **fields))


def test_a_model_that_cannot_time_its_words_says_so(gateway):
    fields = {"word_timings": True, "stream_format": "sse", "language": "Korean"}
    assert "align extra" in refusal(gateway.speak(**fields))


@pytest.mark.parametrize(("timings", "sent"), [(True, "Go on. We now"), (False, "Go on.")])
def test_a_cancel_says_how_far_the_text_was_sent(timed, timings, sent):
    text, size = "Go on. We now stall here. Never said. ", 0
    with session(timed) as socket:
        send(socket, "session.config", word_timings=timings)
        send(socket, "input.text", text=text)
        while size < 2.1 * 48000:
            size += len(message) if isinstance(message := socket.recv(20), bytes) else 0
        send(socket, "input.cancel")
        while isinstance(message := socket.recv(20), bytes):
            size += len(message)
    event = json.loads(message)
    assert (event["type"], event["utterance_index"]) == ("audio.cancelled", 0)
    assert event["audio_seconds"] == pytest.approx(size / 48000, abs=0.001)
    assert text[: event["sent_to"]].strip() == sent
    assert text[: event["begun_to"]].strip() == "Go on. We now stall here."


def test_auto_gives_timings_where_there_are_any_and_speech_always(timed, gateway):
    fields = {"word_timings": "auto", "stream_format": "sse"}
    replies = timed.speak(TEXT, **fields), gateway.speak(TEXT, **fields, language="Korean")
    assert ["speech.audio.words" in reply.text for reply in replies] == [True, False]
    assert all('"warnings": []' in reply.text for reply in replies)
