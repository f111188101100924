"""python -m benchmarks.heteronyms WORDIDS CASES...

How often Piper and Kokoro are given a heteronym's right reading, and what that costs. WORDIDS is
`data/wordids.tsv` in a clone of google-research-datasets/WikipediaHomographData, and CASES are the
files of its `data/eval`. The method is in docs/guides/pronunciation.md.
"""

import csv
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from voicehub_phonemes.ipa import TIE, VOWELS, spelt_out

#: Differences between accents and between alphabets, which tell no two readings apart.
_ALIKE = {
    f"[{TIE}ːˌʲ01]": "",
    "'": "ˈ",
    f"ˈ([^{VOWELS}]+)": r"\1ˈ",
    "əʊ": "oʊ",
    "a(?![ɪʊ])": "æ",
    "[ɒɔ](?!ɪ)": "ɑ",
    "eə": "ɛɹ",
    "(?<=ˈ)iə|ɪɹ": "iɹ",
    "[ɜɚ]ɹ?|əɹ": "ɚ",
    "[ɐᵻᵊ]|(?<![ˈaeɔ])ɪ": "ə",
    "[ɾʔ]": "t",
}


class Case(NamedTuple):
    sentence: str
    start: int
    word: str
    reading: str


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def cases(path: Path) -> Iterator[Case]:
    for row in _rows(path):
        before = row["sentence"].encode()[: int(row["start"])].decode(errors="ignore")
        word = row["sentence"][len(before) :][: len(row["homograph"])]
        word = word if word.lower() == row["homograph"] else row["homograph"]
        yield Case(row["sentence"], len(before), word, row["wordid"])


def dictionary(path: Path) -> dict[str, dict[str, str]]:
    """The phonemes of each reading of each word."""
    words: dict[str, dict[str, str]] = {}
    for row in _rows(path):
        words.setdefault(row["homograph"], {})[row["wordid"]] = row["pronunciation"]
    return words


@cache
def broadly(phonemes: str) -> str:
    phonemes = spelt_out(phonemes)
    for old, new in _ALIKE.items():
        phonemes = re.sub(old, new, phonemes)
    return phonemes


def nearest(phonemes: str, readings: dict[str, str]) -> str | None:
    """The reading that some stretch of these phonemes is most like. None if two are as like."""
    said = broadly(phonemes)
    parts = {said[start:end] for end in range(len(said) + 1) for start in range(end)}
    (best, name), (second, _), *_ = sorted(
        (min(Levenshtein.distance(part, broadly(sounds)) for part in parts), name)
        for name, sounds in readings.items()
    )
    return name if best < second else None
