"""Replies are read as what they are, wherever their bytes were cut."""

import base64
import io
import json
from itertools import pairwise

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from voicehub import LLMBackendRequestError
from voicehub.plugin import Audio, pcm16, read_speech, wav_header
from voicehub_testing import Reply, tone_wav

PCM = tone_wav(0.02)[44:]
STEREO = np.frombuffer(PCM, "<i2").repeat(2).tobytes()
EVENTS = {"content-type": "text/event-stream; charset=utf-8"}
RATE = {"x-sample-rate": "24000"}


def events(payload, newline="\n"):
    parts = [payload[:7], payload[7:301], payload[301:]]  # inside the header, and inside a sample
    deltas = [{"type": "speech.audio.delta", "audio": base64.b64encode(p).decode()} for p in parts]
    lines = [
        f"event: x\ndata: {json.dumps(e)}\n\n" for e in [*deltas, {"type": "speech.audio.done"}]
    ]
    return "".join([": keep-alive\n\n", *lines, "data: [DONE]\n\n"]).replace("\n", newline).encode()


REPLIES = [
    ({"content-type": "audio/wav"}, wav_header(24000, len(PCM)) + PCM),
    ({"content-type": "application/json"}, wav_header(24000) + PCM),
    ({"content-type": "audio/pcm", **RATE}, PCM),
    ({"content-type": "audio/pcm", "x-channels": "2", **RATE}, STEREO),
    ({"content-type": "audio/L16; rate=24000; channels=2"}, STEREO),
    (EVENTS | RATE, events(PCM)),
    *((EVENTS, events(wav_header(24000) + PCM, newline)) for newline in ("\n", "\r\n", "\r")),
]


def read(headers, body, cuts=()):
    decoder = read_speech(headers)
    edges = [0, *sorted(cut % len(body) for cut in cuts), len(body)]
    found = [event for a, b in pairwise(edges) for event in decoder.feed(body[a:b])]
    return [event for event in [*found, *decoder.finish()] if isinstance(event, Audio)]


@given(st.sampled_from(REPLIES), st.lists(st.integers(0, 3000), max_size=30))
def test_the_audio_is_the_same_wherever_the_bytes_were_cut(reply, cuts):
    audio = read(*reply, cuts)
    assert b"".join(pcm16(part.samples) for part in audio) == PCM
    assert {part.sample_rate for part in audio} == {24000}


@given(st.integers(1, events(PCM).index(b'audio.done"}')))
def test_events_that_stop_anywhere_before_their_end_are_an_error(length):
    with pytest.raises(LLMBackendRequestError, match="no closing event"):
        read(EVENTS | RATE, events(PCM)[:length])


def test_a_server_that_answers_in_another_format_is_still_understood(connect):
    engine, model = connect("openai")
    flac = io.BytesIO()
    soundfile.write(flac, np.frombuffer(PCM, "<i2"), 16000, format="FLAC")
    engine.fail(Reply(flac.getvalue(), headers={"Content-Type": "audio/mpeg"}))
    audio, rate = model.generate("Hi.", min_audio_seconds=0)
    assert (pcm16(audio), rate) == (PCM, 16000)


@pytest.mark.parametrize(
    ("headers", "body", "reason"),
    [
        ({"Content-Type": "audio/pcm"}, PCM, "does not state its sample rate"),
        (
            {"Content-Type": "audio/pcm", **RATE},
            b'{"error": {"message": "out of memory"}}',
            "out of memory",
        ),
        (
            {"Content-Type": "text/html"},
            b"<html><body><h1>Please sign in</h1></body></html>",
            "not audio: Please sign in",
        ),
        ({"Content-Type": "audio/wav"}, bytes(range(256)) * 9, "is not"),
        ({"Content-Type": "audio/wav", "Content-Encoding": "gzip"}, PCM, "gzip"),
        (EVENTS | RATE, b"data: [1]\n\n", "not a JSON object"),
        (EVENTS | RATE, b'data: {"type": "speech.audio.delta", "audio": "?"}\n\n', "base64"),
        ({"X-Finish-Reason": "abort"}, tone_wav(1), "gave up"),
        ({}, tone_wav(1) + tone_wav(1, 16000), "sample rate changed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_200_that_is_not_speech_says_what_it_is(connect, headers, body, reason):
    engine, model = connect()
    engine.fail(Reply(body, headers=headers))
    with pytest.raises(LLMBackendRequestError, match=reason):
        model.generate("Hi.")
