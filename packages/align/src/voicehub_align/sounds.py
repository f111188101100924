"""How unlike two English phrases sound."""

from collections.abc import Iterable
from itertools import islice, product
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from voicehub_align.dictionary import guess, pronunciations

# A line is a manner of speech, and a bar parts its groups of nearly equal sounds.
_KINDS = """
    p b | t d | k ɡ | t͡ʃ d͡ʒ
    f v θ ð | s z ʃ ʒ
    m n ŋ | l | ɹ | w | j
    i ɪ eɪ ɛ | ə ʌ ɚ æ | ɑ ɔ aɪ aʊ | oʊ ɔɪ u ʊ
"""
#: Each phoneme as three marks, so that the edit distance between two is 1, 2 or 3.
_MARKS = {
    phoneme: (manner, group, phoneme)
    for manner in _KINDS.strip().splitlines()
    for group in manner.split("|")
    for phoneme in group.split()
} | {"h": ("h",)}
#: The distance that one whole phoneme makes.
PHONEME = 3
_MOST_WORDS, _MOST_WAYS = 4, 16


class Difference(NamedTuple):
    distance: int
    #: The longer phrase's, in the same unit.
    length: int

    def is_over(self, distance: int, share: float) -> bool:
        return self.distance >= max(distance, share * self.length)


def difference(written: str, heard: str) -> Difference | None:
    """The least between any two ways to say them.

    None if either is long, or if a written word is not in the dictionary. The model spells what it
    hears by ear, so a guess serves for that; a rare word's spelling may mislead.
    """
    if not all(0 < len(phrase.split()) <= _MOST_WORDS for phrase in (written, heard)):
        return None
    ours = _ways(map(pronunciations, written.split()))
    theirs = _ways(pronunciations(word) or [guess(word)] for word in heard.split())
    pairs = product(ours, theirs)
    found = (Difference(Levenshtein.distance(a, b), max(len(a), len(b))) for a, b in pairs)
    return min(found, default=None)


def _ways(words: Iterable[list[list[str]]]) -> list[list[str]]:
    ways = islice(product(*words), _MOST_WAYS)
    return [[mark for word in way for sound in word for mark in _MARKS[sound]] for way in ways]
