import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kokoro_folder import kokoro_folder

from voicehub_kokoro.phonemes import MOST_PHONEMES, Reader, cut


@pytest.fixture(scope="module")
def alphabet():
    return json.loads((kokoro_folder() / "tokenizer.json").read_bytes())["model"]["vocab"]


@pytest.mark.parametrize(
    ("language", "text", "utterances"),
    [
        ("en_US", "Go, my boy. Church?", ["ɡˈO, mI bˈY.", "ʧˈɜɹʧ?"]),
        ("en_US", "A button—wait... no", ["ə bˈʌtᵊn — wˈAt… nˈO"]),
        ("en_US", "See [[it]]\0 now", ["sˈi ɪt nˈW"]),
        ("en_GB", "Go there.", ["ɡˌQ ðˈɛː."]),
        ("es", "El niño.", ["el nˈiɲo."]),
        ("fr", "Le garçon.", ["lə ɡaʁsˈɔ̃."]),
        ("hi", "भारत", ["bʰˈaːɾət"]),
        ("it", "Ciao, pizza.", ["ʧˈao, pˈiʦːa."]),
        ("pt_BR", "Dia.", ["ʤˈiʲɐ."]),
    ],
)
def test_each_language_is_read_in_the_alphabet_of_the_model(alphabet, language, text, utterances):
    reader = Reader(language, alphabet)
    assert reader.utterances(text) == utterances


def test_a_sound_that_the_model_lacks_becomes_the_nearest_letter(alphabet):
    reader = Reader("en_US", set(alphabet) - {"ʃ"})
    assert reader.utterances("shoe") == ["shˈu"]


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(1, 700), st.sampled_from(["", ",", " —"])), max_size=30))
def test_a_cut_loses_nothing_and_each_part_fits(words):
    phonemes = " ".join("a" * length + mark for length, mark in words)
    parts = list(cut(phonemes))
    assert "".join(parts).replace(" ", "") == phonemes.replace(" ", "")
    assert max(map(len, parts)) <= MOST_PHONEMES


def test_a_cut_is_at_a_pause_or_else_near_the_middle():
    assert [len(part) for part in cut("abc " * 50 + "abc, " + "abc " * 99 + "a")] == [204, 397]
    assert [len(part) for part in cut("abc " * 130 + "a")] == [259, 261]
