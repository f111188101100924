"""Word timings and checked streams, on an adapter that beeps once for each character."""

import asyncio
import re
import threading
from contextlib import asynccontextmanager

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voicehub import (
    AutoModelForTextToSpeech,
    LLMBackendSupport,
    OptionalDependencyError,
    Word,
    WrongWordsError,
)
from voicehub._dispatch.words import TakeWords
from voicehub._plugins.hooks import plugin_manager
from voicehub.options import SEED, schema
from voicehub.plugin import Adapter, Audio, Piece, Report, Verdict
from voicehub_testing import speech_pcm

RATE = 8000
TEXT = 'First, "we" wait.\nThen   we go on (slowly) to the mill. Last comes the ford!'
WORDS = re.findall(r"\w+", TEXT)


def beeps(text):
    return np.frombuffer(speech_pcm(text, RATE), "<i2").astype(np.float32) / 32768


def timed(text):
    at = 0
    for found in re.finditer(r"\S+", text):
        yield Word(found[0], found.span(), at, at := at + len(beeps(found[0])) / RATE)


class Beeper(Adapter):
    concurrency = 1
    turn_tag = re.compile(r"\[S\d\]")
    own_timings = True
    #: What becomes of each of the first takes.
    faults = ()
    asked = ()

    def times_words(self, options):
        return self.own_timings

    def start(self, job):
        fault = next(iter(self.faults), None)
        type(self).faults, type(self).asked = self.faults[1:], (*self.asked, job.text)
        if fault == "truncated":
            yield Report(truncated="told to")
        for word in timed(job.text):
            if job.word_timings and self.own_timings:
                yield word
            if word.text != fault:
                yield Audio(beeps(word.text), RATE)


class Listener:
    def check(self, audio, text, language):
        return Verdict(np.array_equal(audio.samples, beeps(text)), reason="a word is missing")


class AligningListener(Listener):
    def align(self, audio, text, language):
        assert len(audio.samples) == len(beeps(text))
        return list(timed(text))


@pytest.fixture
def beeper(register):
    def make(**settings):
        adapter = type("Made", (Beeper,), settings)
        record = LLMBackendSupport(
            "beeper",
            "native",
            ["speech"],
            "speech",
            "beeps",
            "any",
            adapter=adapter,
            options=schema(seed=SEED),
        )
        register(record)
        return adapter, AutoModelForTextToSpeech.from_pretrained(
            "any", model_type="beeper", llm_backend="native"
        )

    return make


def assert_heard(words, audio, text=TEXT, expected=WORDS):
    """Each word is given once, and the audio between its times holds its beeps."""
    assert [word.text for word in words] == [text[slice(*w.span)] for w in words] == expected
    for word in words:
        heard = audio[round(word.start * RATE) : round(word.end * RATE)]
        assert beeps(word.text)[32:].tobytes() in heard.tobytes()  # a seam may touch the start
        assert len(heard) <= len(beeps(word.text + '"".'))


def test_words_are_right_across_pieces_and_retakes(beeper):
    adapter, model = beeper(faults=(None, "truncated"))
    output = model.generate(TEXT, word_timings=True, piece_chars=40)
    assert output.metadata["retries"] == 1
    assert len(adapter.asked) > 3
    assert_heard(output.words, output.audio)


def test_no_words_unless_asked(beeper):
    assert beeper()[1].generate(TEXT).words == ()


@pytest.mark.parametrize("text", [TEXT, list(TEXT)], ids=["whole", "arriving"])
def test_a_stream_gives_each_word_before_it_ends(beeper, text):
    chunks = list(beeper()[1].stream(text, word_timings=True, piece_chars=40))
    at = 0
    for chunk in chunks:
        assert all(word.end > at / RATE for word in chunk.words)
        at += len(chunk.audio)
    audio = np.concatenate([chunk.audio for chunk in chunks])
    assert len(audio) == len(beeps(TEXT))
    assert_heard([word for chunk in chunks for word in chunk.words], audio)


def test_a_speakers_tag_is_no_word_of_a_later_piece(beeper):
    text = "[S1] One two three four five. Six seven eight nine ten."
    adapter, model = beeper()
    output = model.generate(text, word_timings=True, piece_chars=32)
    assert adapter.asked[1].startswith("[S1]")
    assert [word.text for word in output.words] == re.findall(r"\w{3,}", text)


def test_words_are_refused_where_nothing_can_time_them(beeper, monkeypatch):
    adapter, model = beeper(own_timings=False)
    monkeypatch.setattr(plugin_manager().hook, "voicehub_aligner", lambda language: None)
    with pytest.raises(OptionalDependencyError, match="align extra"):
        model.generate(TEXT, word_timings=True)
    assert not adapter.asked


def test_an_aligners_words_come_with_the_pieces_last_chunk(beeper, monkeypatch):
    monkeypatch.setattr(plugin_manager().hook, "voicehub_aligner", lambda **_: AligningListener())
    chunks = list(beeper(own_timings=False)[1].stream(TEXT, word_timings=True, piece_chars=40))
    last = {chunk.span: chunk for chunk in chunks}.values()
    assert len(chunks) > len(last) > 1
    words = [word for chunk in last for word in chunk.words]
    assert_heard(words, np.concatenate([chunk.audio for chunk in chunks]))


def test_a_checked_stream_redoes_a_take_unheard(beeper):
    _, model = beeper(faults=("wait.",), own_timings=False)
    with model.stream(TEXT, check=AligningListener(), word_timings=True, piece_chars=40) as stream:
        chunks = list(stream)
    audio = np.concatenate([chunk.audio for chunk in chunks])
    assert (stream.metadata["retries"], len(audio)) == (1, len(beeps(TEXT)))
    assert_heard([word for chunk in chunks for word in chunk.words], audio)


def test_a_checked_stream_hands_over_nothing_of_a_piece_that_fails(beeper):
    _, model = beeper(faults=("not",) * 3)
    with pytest.raises(WrongWordsError) as caught:
        next(model.stream("Do not press it.", check=Listener()))
    assert not caught.value.discard


@pytest.mark.parametrize("exclusive", [False, True])
def test_the_next_piece_is_made_while_this_one_is_checked(beeper, exclusive):
    second = threading.Event()

    def start(self, job):
        if job.text.startswith("Then"):
            second.set()
        return Beeper.start(self, job)

    class Waiting:
        def check(self, audio, text, language):
            return Verdict(second.wait(30))

    _, model = beeper(start=start, exclusive=exclusive)
    stream = model.stream(TEXT, check=Waiting(), piece_chars=40, max_retries=0)
    assert sum(len(chunk.audio) for chunk in stream) == len(beeps(TEXT))


def test_a_checked_piece_does_not_time_out_while_it_waits_its_turn(beeper, monkeypatch):
    timeouts, clocks, seen = [], [], threading.Event()

    def look():
        clocks.extend(timeout.when() for timeout in timeouts)
        seen.set()

    @asynccontextmanager
    async def deadline(seconds):
        async with asyncio.timeout(seconds) as timeout:
            timeouts.append(timeout)
            if len(timeouts) == 2:
                asyncio.get_running_loop().call_soon(look)
            yield timeout

    def start(self, job):
        seen.wait(30)
        yield from Beeper.start(self, job)

    monkeypatch.setattr("voicehub._dispatch.piece.deadline", deadline)
    beeper(start=start)[1].generate(TEXT, check=Listener(), piece_chars=40)
    assert [when is not None for when in clocks] == [True, False]


def test_a_retake_is_not_held_up_by_a_later_piece_that_waits_to_be_heard(beeper, monkeypatch):
    monkeypatch.setattr("voicehub._dispatch.buffer._AHEAD_SECONDS", 0.1)
    _, model = beeper(faults=("truncated",))
    chunks = list(model.stream(TEXT, word_timings=True, piece_chars=40))
    audio = np.concatenate([chunk.audio for chunk in chunks])
    assert_heard([word for chunk in chunks for word in chunk.words], audio)


@given(
    st.lists(st.sampled_from(["mill", "a", "m", " ", "\n", "  ", "\x1b[0m ", ". "]), max_size=20)
)
def test_spans_survive_what_is_done_to_spaces_and_colours(parts):
    text = "".join(parts)
    plain = text.replace("\x1b[0m", "")
    sent = "[S1] " + " ".join(plain.split())
    words = TakeWords(Piece(7, text), sent, Beeper.turn_tag)
    for word in timed(sent):
        words.add(word)
    given = words.attach(Audio(beeps("a"), RATE), last=True).words
    assert [word.text for word in given] == re.findall(r"\w+", plain)
    assert all(text[word.span[0] - 7 : word.span[1] - 7] == word.text for word in given)
