"""Silence, hiss and far too little sound are errors, and every warning reaches its caller."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from voicehub import LLMBackendRequestError, MissingSpeechError
from voicehub.plugin import SpeechAdapter, pcm16, wav_header
from voicehub_testing import Fault, Reply, tone_wav

TEXT = "Your parcel has arrived, and it is waiting for you at the front desk of the building."
NOISE = np.random.default_rng(0).standard_normal(5 * 24000).astype(np.float32)
TONE = np.sin(np.arange(5 * 24000, dtype=np.float32) / 10)


def wav(samples):
    return wav_header(24000, 2 * len(samples)) + pcm16(samples)


def speak(model, stream, text=TEXT, **options):
    if stream:
        return np.concatenate([chunk.audio for chunk in model.stream(text, **options)])
    return model.generate(text, **options).audio


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    "fault", [Fault.SILENT, Fault.HISS, Fault.NO_SAMPLES, Reply(tone_wav(0.01))]
)
def test_a_take_without_speech_is_redone_unheard_and_then_an_error(connect, dialect, fault, stream):
    engine, model = connect(dialect)
    engine.fail(fault, times=2)
    assert np.array_equal(speak(model, stream), engine.speech(TEXT))
    assert len({body.get("seed") for body in engine.spoken}) == 3
    engine.fail(fault)
    with pytest.raises(MissingSpeechError) as raised:
        speak(model, stream)
    assert (raised.value.retries, raised.value.span, raised.value.discard) == (2, (0, 85), False)


@pytest.mark.parametrize(
    "samples",
    [
        TONE[:12000] / 4,
        np.concatenate([TONE[:6000] / 4, 0 * TONE, TONE[:6000] / 4]),
        NOISE / 100,
        np.convolve(NOISE, np.ones(8, np.float32)) / 3000,
        0 * TONE + 0.01,
        TONE / 1000,
    ],
    ids=["short", "padded with silence", "loud hiss", "room tone", "an offset", "hum"],
)
def test_a_take_with_too_little_speech_is_refused_unless_that_is_allowed(connect, samples):
    engine, model = connect()
    engine.fail(Reply(wav(samples)))
    with pytest.raises(MissingSpeechError, match="min_audio_seconds"):
        model.generate(TEXT)
    assert len(model.generate(TEXT, min_audio_seconds=0).audio) == len(samples)


def test_a_short_take_that_was_streamed_is_redone_or_to_be_discarded(connect, dialect):
    engine, model = connect(dialect, real_time_factor=0.5)
    engine.fail(Fault.TOO_SHORT)
    with pytest.raises(MissingSpeechError) as raised:
        list(model.stream(TEXT))
    assert raised.value.discard or raised.value.retries == 2


@pytest.mark.parametrize(
    ("text", "seconds", "options"),
    [
        (TEXT, 1.8, {}),
        (TEXT, 0.45, {"speed": 4}),
        (TEXT, 0.3, {"min_audio_seconds": 0.25}),
        ("<|speaker:1|>[whispering very softly] (long sigh) Nooooooooooooo!!! ---- 🎉", 0.1, {}),
        ("はい、わかりました。", 0.5, {}),
    ],
)
def test_fast_speech_and_tags_pass(connect, text, seconds, options):
    engine, model = connect()
    engine.fail(Reply(tone_wav(seconds)))
    assert len(model.generate(text, **options).audio) == round(seconds * 24000)


def test_the_bound_can_be_raised(connect):
    _, model = connect()
    with pytest.raises(MissingSpeechError, match="lasts only"):
        model.generate(TEXT, min_audio_seconds=10)


@pytest.mark.parametrize("text", ["[Chapter One]", "(He left)", "<sigh>", "∞"])
def test_silence_for_words_in_brackets_or_for_a_sound_is_missing_speech(connect, text):
    effects = type("Effects", (SpeechAdapter,), {"needs_text": lambda *_: False})
    for record in (None, {"adapter": effects}):
        engine, model = connect(record=record)
        engine.fail(Reply(wav(0 * TONE)))
        with pytest.raises(MissingSpeechError, match="silence"):
            model.generate(text, max_retries=0)


def test_silence_for_a_pause_is_right(connect):
    engine, model = connect()
    engine.fail(Reply(wav(0 * TONE)))
    assert len(model.generate("[pause 2s]").audio) == len(TONE)


@pytest.mark.parametrize("size", [None, 2 * len(TONE)])
def test_a_reply_whose_end_cannot_be_known_is_an_error(connect, size):
    def answer():
        with server.accept()[0] as peer:
            while b"}" not in peer.recv(65536):
                pass
            peer.sendall(b"HTTP/1.0 200 OK\r\n\r\n" + wav_header(24000, size) + pcm16(TONE))

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=answer, daemon=True).start()
        _, model = connect(config={"endpoint": f"http://127.0.0.1:{server.getsockname()[1]}"})
        if size:
            assert len(model.generate(TEXT).audio) == len(TONE)
        else:
            with pytest.raises(LLMBackendRequestError, match="marks no end"):
                model.generate(TEXT)


class Doubtful(SpeechAdapter):
    computes = True

    def check(self, options):
        self.warn("has doubts.")

    def start(self, job):
        self.warn(f"doubts {job.text}")
        return super().start(job)


@pytest.mark.filterwarnings("ignore::voicehub.VoiceHubWarning")
def test_each_call_lists_its_own_warnings_however_often_they_were_given(connect):
    _, model = connect(record={"adapter": Doubtful}, latency=0.02)
    model.generation_config.pitch = 2

    def warnings_of(text):
        list(stream := model.stream(text))
        assert stream.metadata["warnings"] == model.generate(text).metadata["warnings"]
        return [
            message.removeprefix(model.support.label) for message in stream.metadata["warnings"]
        ]

    texts = [f"Caller {number % 4}." for number in range(8)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(warnings_of, texts)) == [
            [" takes no default for pitch.", " has doubts.", f" doubts {text}"] for text in texts
        ]
    assert len(model.plan("Hi.").warnings) == 2
