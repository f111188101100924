"""How unlike two English phrases sound, by the pronouncing dictionary that gruut ships."""

import sqlite3
from contextlib import closing
from functools import lru_cache
from itertools import islice, product

import gruut_lang_en  # type: ignore[import-untyped]
from rapidfuzz.distance import Levenshtein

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


def difference(ours: str, theirs: str) -> tuple[int, int] | None:
    """The least distance between ways to say them, and the longer one's length in the same unit.

    None if either is long, or has a word that is not in the dictionary.
    """
    pairs = product(_ways(ours), _ways(theirs))
    return min(((Levenshtein.distance(a, b), max(len(a), len(b))) for a, b in pairs), default=None)


def is_word(word: str) -> bool:
    return bool(_entries(word))


def _ways(phrase: str) -> list[tuple[str, ...]]:
    if not 0 < len(words := phrase.split()) <= _MOST_WORDS:
        return []
    return [sum(way, ()) for way in islice(product(*map(_entries, words)), _MOST_WAYS)]


@lru_cache(4096)
def _entries(word: str) -> list[tuple[str, ...]]:
    address = (gruut_lang_en.get_lang_dir() / "lexicon.db").as_uri()
    with closing(sqlite3.connect(f"{address}?immutable=1", uri=True)) as lexicon:
        rows = lexicon.execute("SELECT phonemes FROM word_phonemes WHERE word = ?", [word])
        return [sum((_MARKS[p.lstrip("ˈˌ")] for p in row[0].split()), ()) for row in rows]
