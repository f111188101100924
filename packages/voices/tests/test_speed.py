"""`speed` on a model that cannot set its own pace."""

import asyncio
import re

import numpy as np
import pytest
import soundfile

from voicehub import InvalidInputError, LLMBackendRequestError, Word
from voicehub import options as o
from voicehub.plugin import Verdict
from voicehub_testing import Fault
from voicehub_voices import Voice

RATE = 24000
# The engine says each letter as a beep of its own pitch, so each of these is one steady tone.
TEXT = f"{'a' * 18}. {'m' * 18}."


def joined(chunks, stream):
    audio = np.concatenate([chunk.audio for chunk in chunks])
    return audio, [word for chunk in chunks for word in chunk.words], stream.metadata


def generate(voice, text, **options):
    output = voice.generate(text, **options)
    return output.audio, list(output.words), output.metadata


def agenerate(voice, text, **options):
    output = asyncio.run(voice.agenerate(text, **options))
    return output.audio, list(output.words), output.metadata


def stream(voice, text, **options):
    with voice.stream(text, **options) as chunks:
        return joined(list(chunks), chunks)


def astream(voice, text, **options):
    async def listen():
        async with voice.astream(text, **options) as chunks:
            return joined([chunk async for chunk in chunks], chunks)

    return asyncio.run(listen())


each_way = pytest.mark.parametrize("speak", [generate, agenerate, stream, astream])


def pitch(audio):
    return np.argmax(np.abs(np.fft.rfft(audio, RATE)))


class Beeps:
    """Passes every take, and times its words as the engine says them."""

    def check(self, audio, text, language):
        return Verdict(True, words=tuple(self.align(audio, text, language)))

    def align(self, audio, text, language):
        at = 0
        words = re.finditer(r"\S+", text)
        return [Word(w[0], w.span(), at, at := at + 0.06 * len(w[0])) for w in words]


@each_way
@pytest.mark.parametrize("speed", [0.25, 1.3, 4])
def test_stretched_speech_has_the_new_length_and_the_old_pitch(engine, family, speak, speed):
    audio, _, metadata = speak(Voice(family(), {"speed": speed, "piece_chars": 20}), TEXT)
    natural = engine.speech(TEXT)
    assert len(audio) == pytest.approx(len(natural) / speed, abs=2)
    assert metadata["audio_seconds"] == pytest.approx(len(audio) / RATE)
    for heard, meant in zip(np.array_split(audio, 2), np.array_split(natural, 2), strict=True):
        assert pitch(heard) == pytest.approx(pitch(meant), rel=0.02)
    assert ["speed" in body for body in engine.spoken] == [False, False]


@each_way
def test_word_timings_follow_the_stretch(family, speak):
    voice = Voice(family(), {"word_timings": True})
    _, words, _ = speak(voice, "Good morning", speed=2, check=Beeps())
    assert [word.text for word in words] == ["Good", "morning"]
    assert [time for w in words for time in (w.start, w.end)] == pytest.approx(
        [0, 0.12, 0.12, 0.33]
    )


@each_way
def test_a_break_keeps_its_length_at_any_speed(engine, family, speak):
    text = '<speak>aaaaaaaa<break time="1s"/>mmmmmmmm</speak>'
    audio, _, _ = speak(Voice(family(), {"speed": 2}), text, text_format="ssml")
    assert len(audio) / RATE == pytest.approx(1 + 16 * 0.06 / 2, abs=0.001)


def test_chunks_of_over_a_second_are_stretched_whole(engine, family):
    engine.fail(Fault.IGNORES_STREAM)
    audio, _, _ = stream(Voice(family(), {"speed": 2}), TEXT)
    assert len(audio) == len(engine.speech(TEXT)) / 2


def test_each_pieces_audio_comes_under_its_own_span(engine, family):
    chunks = list(Voice(family(), {"speed": 2, "piece_chars": 20}).stream(TEXT))
    spans = {chunk.span for chunk in chunks}
    assert len(spans) == 2
    for span in spans:
        samples = sum(len(chunk.audio) for chunk in chunks if chunk.span == span)
        assert samples == len(engine.speech(TEXT[slice(*span)])) / 2


@pytest.mark.parametrize(
    ("rule", "speed", "stretch", "sent", "tempo"),
    [
        (o.SPEED, 3, False, 3, 1),
        (o.SPEED, 3, True, None, 3),
        (o.number("Pace.", minimum=0.5, maximum=2), 2, False, 2, 1),
        (o.number("Pace.", minimum=0.5, maximum=2), 3, False, None, 3),
        (o.number("Pace.", enum=[1]), 1.5, False, None, 1.5),
    ],
)
def test_a_model_gets_a_speed_that_it_can_reach(engine, family, rule, speed, stretch, sent, tempo):
    voice = Voice(family(speed=rule), {"speed": speed}, stretch=stretch)
    output = voice.generate(TEXT)
    assert (engine.spoken[0].get("speed"), voice.speed, voice.tempo) == (sent, speed, tempo)
    assert len(output.audio) == round(len(engine.speech(TEXT)) / tempo)


def test_a_stretch_replaces_the_models_default_speed(engine, family):
    model = family(speed=o.number("Pace.", minimum=0.5, maximum=2))
    model.options = {"speed": 1.5}
    assert (Voice(model).speed, Voice(model).tempo) == (1.5, 1)
    Voice(model, {"speed": 3}).generate(TEXT)
    assert engine.spoken[0].get("speed", 1) == 1


@pytest.mark.parametrize("speed", [0.2, 4.1, float("nan"), True, "fast"])
def test_a_speed_out_of_range_is_refused_before_any_request(engine, family, speed):
    with pytest.raises(InvalidInputError, match=r"0\.25 to 4") as refusal:
        Voice(family()).generate(TEXT, speed=speed)
    assert (refusal.value.option, engine.spoken) == ("speed", [])


def test_the_output_file_holds_the_stretched_speech(engine, family, tmp_path):
    voice = Voice(family(), {"speed": 2})
    with pytest.raises(InvalidInputError, match="xyz"):
        voice.generate(TEXT, output_file=tmp_path / "a.xyz")
    assert engine.spoken == []
    output = voice.generate(TEXT, output_file=tmp_path / "a.wav")
    assert soundfile.info(output.path).frames == len(engine.speech(TEXT)) / 2


def test_the_speech_before_an_error_is_stretched_and_whole(engine, family):
    voice = Voice(family(), {"speed": 2, "piece_chars": 20, "max_retries": 0, "concurrency": 1})
    engine.fail(Fault.BUSY, when=lambda text: "m" in text)
    first, heard = len(engine.speech(TEXT[:20])) / 2, []
    with pytest.raises(LLMBackendRequestError) as failure:
        voice.generate(TEXT)
    assert len(failure.value.audio) == first
    with pytest.raises(LLMBackendRequestError, match="queue is full"):
        heard.extend(voice.stream(TEXT))
    assert sum(len(chunk.audio) for chunk in heard) == first


def test_a_closed_stretched_stream_gives_no_more_speech(family):
    chunks = Voice(family(), {"speed": 2}).stream(TEXT)
    next(chunks)
    chunks.close()
    assert list(chunks) == []


def test_a_stretched_stream_does_not_end_quietly_after_a_cancelled_wait(engine, family):
    engine.fail(Fault.HANG)

    async def listen():
        chunks = Voice(family(), {"speed": 2}).astream(TEXT)
        waiting = asyncio.ensure_future(anext(chunks))
        await asyncio.to_thread(engine.wait_until, lambda: engine.spoken)
        waiting.cancel()
        await asyncio.wait([waiting])
        await anext(chunks)

    with pytest.raises(LLMBackendRequestError, match="ended early"):
        asyncio.run(listen())
