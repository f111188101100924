"""How unlike two English phrases sound."""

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
_MOST_WORDS, _MOST_WAYS, _MOST_INITIALS = 4, 16, 5


class Difference(NamedTuple):
    distance: int
    #: The longer phrase's, in the same unit.
    length: int
    #: Whether a written word is not in the dictionary, so that its spelling may mislead.
    is_guessed: bool

    def is_over(self, distance: int, share: float) -> bool:
        return self.distance >= max(distance, share * self.length)


def difference(written: str, heard: str) -> Difference | None:
    """The least between any two ways to say them. None if either is long."""
    written, heard = _differing(written.split(), heard.split())
    if not all(0 < len(phrase.split()) <= _MOST_WORDS for phrase in (written, heard)):
        return None
    is_guessed = not all(map(pronunciations, written.split()))
    return min(
        Difference(Levenshtein.distance(a, b), max(len(a), len(b)), is_guessed)
        for a, b in product(_ways(written), _ways(heard))
    )


def _differing(ours: list[str], theirs: list[str]) -> tuple[str, str]:
    """Without the words that both begin or end with, which would hide a short one that differs."""
    for end in (0, -1):
        while min(len(ours), len(theirs)) > 1 and ours[end] == theirs[end]:
            del ours[end], theirs[end]
    return " ".join(ours), " ".join(theirs)


def _sounds(word: str) -> list[list[str]]:
    """A short word that the dictionary lacks may be initials."""
    if known := pronunciations(word):
        return known
    if len(word) > _MOST_INITIALS:
        return [guess(word)]
    return [guess(word), [s for letter in word for way in pronunciations(letter)[-1:] for s in way]]


def _ways(phrase: str) -> list[list[str]]:
    ways = islice(product(*map(_sounds, phrase.split())), _MOST_WAYS)
    return [[mark for word in way for sound in word for mark in _MARKS[sound]] for way in ways]
