"""Piper speaks, and the real CTC model listens."""

from itertools import pairwise

import numpy as np
import pytest

from voicehub import (
    AutoModelForTextToSpeech,
    InvalidInputError,
    LLMBackendSupport,
    WrongWordsError,
    register_llm_backend_support,
)
from voicehub.plugin import Adapter, Audio
from voicehub_align import AlignChecker

STEADY = {"noise_scale": 0, "noise_w_scale": 0}
TEXT = "Stand by the door. Do not press the red button."


@pytest.fixture(scope="module")
def speak():
    with AutoModelForTextToSpeech.from_pretrained(model_type="piper") as piper:
        yield lambda text: Audio(*piper.generate(text, **STEADY))


class Careless(Adapter):
    """An engine with no timings of its own, which drops "not" from its next `slips` takes."""

    def start(self, job):
        said = job.text
        if " not " in said and Careless.slips:
            Careless.slips, said = Careless.slips - 1, said.replace(" not ", " ")
        Careless.takes.append(audio := Careless.speak(said))
        for samples in np.array_split(audio.samples, 4):
            yield Audio(samples, audio.sample_rate)


@pytest.fixture
def model(speak):
    Careless.speak, Careless.slips, Careless.takes = speak, 1, []
    about = ("careless", "native", ("speech",), "speech", "Careless", "any")
    record = LLMBackendSupport(*about, adapter=f"{__name__}:Careless")
    register_llm_backend_support(record, exist_ok=True)
    with AutoModelForTextToSpeech.from_pretrained("any", model_type="careless") as model:
        yield model


def test_a_stream_that_drops_a_not_is_redone_unheard(model):
    text = "Do not press the red button."
    chunks = list(model.stream(text, check="align"))
    spoiled, good = Careless.takes
    heard = Audio(np.concatenate([chunk.audio for chunk in chunks]), good.sample_rate)
    assert len(heard.samples) == len(good.samples) != len(spoiled.samples)
    assert AlignChecker().check(heard, text).heard == "do not press the red button"


def test_the_error_says_which_word_is_lost_and_where(model):
    with pytest.raises(WrongWordsError, match='"not" is missing') as caught:
        model.generate(TEXT, check="auto", max_retries=0)
    verdict = caught.value.verdict
    [lost], words = verdict.wrong, {word.text: word for word in verdict.words}
    assert (lost.text, TEXT[slice(*lost.span)]) == ("not", "not")
    assert words["Do"].start < lost.start <= words["press"].start


def test_a_family_without_timings_gets_them_from_the_aligner(model, speak):
    Careless.slips, text = 0, "Siobhan paid. It costs $12.50 today."
    output = model.generate(text, word_timings=True)
    words = output.words
    assert [word.text for word in words] == ["Siobhan", "paid", "It", "costs", "$12.50", "today"]
    assert all(a.start < a.end <= b.start + 1e-6 for a, b in pairwise(words))
    assert max(words, key=lambda word: word.end - word.start).text == "$12.50"
    assert words[0].start < 0.25
    assert words[-1].end == pytest.approx(len(output.audio) / output.sample_rate, abs=0.4)


def test_a_take_of_several_windows_has_no_fault_at_their_seams(speak):
    once, text = (
        speak("The ferry left the island just after sunrise."),
        "The ferry left the island just after sunrise. ",
    )
    seconds = len(once.samples) / once.sample_rate
    count = int(30 / seconds)
    verdict = AlignChecker().check(
        Audio(np.tile(once.samples, count), once.sample_rate), text * count
    )
    assert verdict.ok, verdict.reason
    starts = [word.start for word in verdict.words if word.text == "island"]
    assert np.diff(starts) == pytest.approx([seconds] * (count - 1), abs=0.05)


def test_a_cut_end_noise_and_an_empty_take_are_faults(speak):
    text = "She read the letter and smiled."
    audio = speak(text)
    samples, rate = audio.samples, audio.sample_rate
    end = np.flatnonzero(np.abs(samples) > 0.03)[-1]
    hiss = np.random.default_rng(0).normal(0, 0.03, rate).astype(np.float32)
    takes = (samples, samples[: end - rate // 4], np.concatenate([samples, hiss]), samples[:0])
    good, cut, noisy, empty = (AlignChecker().check(Audio(take, rate), text) for take in takes)
    assert good.ok
    assert [word.text for word in cut.wrong] == ["smiled"]
    assert noisy.reason == "there is noise after the last word."
    assert empty.reason == '"She read the letter and smiled" is missing.'


def test_a_checkpoint_that_is_not_ctc_is_refused(tmp_path):
    with pytest.raises(InvalidInputError, match="as a CTC model"):
        AlignChecker(str(tmp_path)).check(Audio(np.zeros(100, np.float32), 16000), "Hello.")


def test_a_corrected_name_is_heard_and_passes_the_check_but_not_if_it_is_left_out(speak):
    text, checker = (
        "We ran [nginx](/ˈɛndʒɪn ˈɛks/) for [Siobhan](/ʃɪˈvɔːn/) at noon.",
        AlignChecker(),
    )
    verdict = checker.check(speak(text), text)
    assert verdict.ok, verdict.reason
    assert "engine" in verdict.heard.lower()
    assert [word.text for word in verdict.words][2:5] == ["nginx", "for", "Siobhan"]
    assert "Siobhan" in checker.check(speak("We ran engine X for at noon."), text).reason
