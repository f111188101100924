"""With a toy phonemiser that, like espeak, joins some words and spreads others."""

import re

from hypothesis import given, settings
from hypothesis import strategies as st

from voicehub.plugin import WordTimer

SOUNDS = {
    "in": "ɪn",
    "the": "ðə",
    "7": "sɛ vən",
    "cat": "kæt",
    "on,": "ɒn,",
    "go.": "ɡoʊ.",
    "∈": "",
}


def phonemize(text):
    sounds = " ".join(SOUNDS[word] for word in text.split()).replace("ɪn ðə", "ɪnðə")
    return [list(sentence) for sentence in re.findall(r"[^.]+\.?", sounds)]


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(list(SOUNDS)), max_size=30))
def test_each_word_that_has_a_sound_gets_its_own_phonemes(written):
    text, spoken, words = " ".join(written), "", []
    timer = WordTimer(text, phonemize)
    for sentence in phonemize(text):  # each phoneme takes a second
        words += timer.advance(range(len(spoken), len(spoken) + len(sentence) + 1))
        spoken += "".join(sentence)
    assert [text[slice(*word.span)] for word in words] == [w for w in written if SOUNDS[w]]
    for word in words:
        assert spoken[int(word.start) : int(word.end)] == SOUNDS[word.text].strip(",.")
