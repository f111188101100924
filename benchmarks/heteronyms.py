"""python -m benchmarks.heteronyms WORDIDS CASES...

How often Piper and Kokoro are given a heteronym's right reading, and what that costs. WORDIDS is
`data/wordids.tsv` in a clone of google-research-datasets/WikipediaHomographData, and CASES are the
files of its `data/eval`. The method is in docs/guides/pronunciation.md.
"""

import argparse
import csv
import re
import subprocess
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from statistics import mean, quantiles
from typing import Any, NamedTuple
from unittest.mock import patch

from rapidfuzz.distance import Levenshtein

from voicehub import AutoModelForTextToSpeech, TTSModel
from voicehub_phonemes.ipa import TIE, VOWELS, spelt_out

#: Differences between accents and between alphabets, which tell no two readings apart.
_ALIKE = {
    "ɛː": "eə",
    f"[{TIE}ːˌʲ01]": "",
    "'": "ˈ",
    f"ˈ([^{VOWELS}]+)": r"\1ˈ",
    "əʊ": "oʊ",
    "a(?![ɪʊ])": "æ",
    "[ɒɔ](?!ɪ)": "ɑ",
    "eə": "ɛɹ",
    "(?<=ˈ)[iɪ]ə|ɪɹ": "iɹ",
    "[ɜɚ]ɹ?|əɹ": "ɚ",
    "[ɐᵻᵊ]|(?<![ˈaeɔ])ɪ": "ə",
    "[ɾʔ]": "t",
}

_LOAD = """
import resource, time
from voicehub_phonemes.english import readings
def used():
    return time.process_time() * 1000, int(open("/proc/self/statm").read().split()[1])
for text in ("A ferry left.", "Big shops close early."):
    before = used()
    list(readings(text, "en_US", str))
    cpu, pages = (now - then for now, then in zip(used(), before))
    print(f"First call, for {text!r}: {cpu:.0f} ms, {pages * resource.getpagesize() / 1e6:.0f} MB")
"""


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


def voices() -> Iterator[tuple[str, TTSModel, dict[str, Any]]]:
    from packages.kokoro.tests.kokoro_folder import kokoro_folder

    piper = AutoModelForTextToSpeech.from_pretrained(model_type="piper")
    kokoro = AutoModelForTextToSpeech.from_pretrained(str(kokoro_folder()), model_type="kokoro")
    yield "Piper's default", piper, {"unreadable": "skip"}
    for voice in ("af_heart", "bf_emma"):
        yield f"Kokoro, {voice}", kokoro, {"voice": voice, "unreadable": "skip"}


def given(model: TTSModel, text: str, options: dict[str, Any]) -> str:
    return " ".join(piece.phonemes or "" for piece in model.plan(text, **options).pieces)


def heard(model: TTSModel, case: Case, options: dict[str, Any]) -> str:
    """The phonemes that the model is given for the sentence, from about where the word is."""
    before = case.sentence[: case.start]
    start = len(given(model, before, options)) if re.search("[A-Za-z0-9]", before) else 0
    return given(model, case.sentence, options)[max(0, start - 4) : start + len(case.word) + 8]


def espeak_alone() -> AbstractContextManager[Any]:
    return patch("voicehub_phonemes.english.readings", lambda *_: ())


def share_right(
    model: TTSModel, options: dict[str, Any], every: list[Case], words: dict[str, dict[str, str]]
) -> float:
    return mean(
        nearest(heard(model, case, options), words[case.word.lower()]) == case.reading
        for case in every
    )


def milliseconds(model: TTSModel, text: str, options: dict[str, Any]) -> float:
    start = time.process_time()
    given(model, text, options)
    return (time.process_time() - start) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("wordids", type=Path)
    parser.add_argument("cases", type=Path, nargs="+")
    arguments = parser.parse_args()
    words = dictionary(arguments.wordids)
    every = [case for path in arguments.cases for case in cases(path)]
    warnings.simplefilter("ignore")  # some sentences quote another alphabet
    print(f"{len(every)} sentences\n")
    print("| Voice | espeak alone | VoiceHub | CPU added: mean | 95th percentile |")
    print("|---" * 5 + "|")
    for name, model, options in voices():
        given(model, "Big shops close early.", options)
        ours = [milliseconds(model, case.sentence, options) for case in every]
        with espeak_alone():
            plain = [milliseconds(model, case.sentence, options) for case in every]
            before = share_right(model, options, every, words)
        added = [one - other for one, other in zip(ours, plain, strict=True)]
        print(
            f"| {name} | {before:.1%} | {share_right(model, options, every, words):.1%} "
            f"| {mean(added):.1f} ms | {quantiles(added, n=20)[-1]:.1f} ms |",
            flush=True,
        )
    subprocess.run([sys.executable, "-c", _LOAD], check=True)


if __name__ == "__main__":
    main()
