"""The user's phonemes on the real voice, which downloads on first use."""

import numpy as np
import pytest

from voicehub import AutoModelForTextToSpeech, InvalidInputError
from voicehub.plugin import Verdict
from voicehub_piper.voice import LoadedVoice

STEADY = {"noise_scale": 0, "noise_w_scale": 0}
LEXICON = {"Xq": "/ˈdʒɒn.sən/"}


@pytest.fixture(scope="module")
def model():
    return AutoModelForTextToSpeech.from_pretrained(model_type="piper")


@pytest.fixture
def unloaded():
    return AutoModelForTextToSpeech.from_pretrained(model_type="piper")


@pytest.mark.parametrize(
    "name", ["Xq", "[Zq](/ʤˈɒnsᵊn/)", "[[ dʒˈɒnsən ]]", '<phoneme ph="\'dʒɒnsn̩">Zq</phoneme>']
)
def test_each_notation_sounds_as_the_word_with_those_phonemes(model, name):
    usual, text = model.generate("We met Johnson's dog.", **STEADY).audio, f"We met {name}'s dog."
    assert np.array_equal(model.generate(text, lexicon=LEXICON, **STEADY).audio, usual)
    chunks = model.stream(iter(text), lexicon=LEXICON, **STEADY)
    assert np.array_equal(np.concatenate([chunk.audio for chunk in chunks]), usual)


def test_the_written_word_has_the_time_of_its_phonemes(model):
    usual = model.generate("We met Johnson's dog, Johnson.", word_timings=True, **STEADY).words
    text = "We met Xq's dog, [Big Z](/ˈdʒɒnsən/)."
    words = model.generate(text, lexicon=LEXICON, word_timings=True, **STEADY).words
    assert [word.text for word in words] == ["We", "met", "Xq's", "dog", "Big Z"]
    assert [text[slice(*word.span)] for word in words] == [word.text for word in words]
    assert [(word.start, word.end) for word in words] == [(w.start, w.end) for w in usual]


def test_a_checker_gets_the_written_word_unless_it_reads_phonemes(model):
    class Ear(list):
        def check(self, audio, text, language):
            self.append(text)
            return Verdict(True, text, "")

    class Reading(Ear):
        reads_phonemes = True

    for ear, heard in (Ear, "Ask Xq."), (Reading, "Ask [Xq](/ˈdʒɒn.sən/)."):
        model.generate("Ask Xq.", lexicon=LEXICON, check=(texts := ear([None])))
        assert texts == [None, heard]


def test_a_pieces_phonemes_are_those_that_the_graph_is_given(unloaded, monkeypatch):
    text, given, speak = "Xq paid $2.\nIs that all?", [], LoadedVoice.speak
    with monkeypatch.context() as patch:
        patch.setattr("voicehub_piper.adapter.LoadedVoice", None)
        (piece,) = unloaded.plan(text, lexicon=LEXICON).pieces
        assert piece.phonemes.startswith("dʒˈɒnsən pˈeɪd tˈuː dˈɒləz. ")

    def watched(voice, phonemes, *rest):
        given.append("".join(phonemes))
        return speak(voice, phonemes, *rest)

    monkeypatch.setattr(LoadedVoice, "speak", watched)
    unloaded.generate(text, lexicon=LEXICON)
    assert " ".join(given) == piece.phonemes


def test_a_sign_that_the_voice_lacks_is_refused_before_any_speech(unloaded, monkeypatch):
    spoken = []
    monkeypatch.setattr(LoadedVoice, "speak", lambda *arguments: spoken.append(arguments))
    with pytest.raises(InvalidInputError, match=r"no phoneme 'ʬ' \(U\+02AC.* of 'Ma'"):
        unloaded.generate("Hello there. " * 40 + "Ask Ma.", lexicon={"Ma": "/maʬ/"})
    assert spoken == []
