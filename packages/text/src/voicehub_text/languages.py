"""The words that stand for signs and marks in each language. They are in `languages.txt`."""

import re
from functools import cache
from pathlib import Path

_OTHER_CODES = {"eng": "en", "zho": "zh", "cmn": "zh", "jpn": "ja", "nb": "no"}


def language_code(language: str | None) -> str:
    """`de` for `de-AT`. With no language, it is `en`."""
    code = re.split("[-_]", (language or "en").lower())[0]
    return _OTHER_CODES.get(code, code)


def row(code: str, kind: str) -> list[str]:
    """The language's words of this kind; none if it has no such row."""
    words = _rows().get(f"{code} {kind}")
    return [word.strip() for word in words.split(";")] if words else []


def translations(code: str, kind: str, otherwise: list[str]) -> dict[str, str]:
    """Its words of this kind, or else those of `otherwise`, by their English."""
    return dict(zip(row("en", kind), row(code, kind) or otherwise, strict=False))


def word_for(english: str, language: str | None) -> str:
    """For `yes`, `no`, `checked`, `not checked`, `blank` or `crossed`. English is the default."""
    words = translations(language_code(language), "marks", row("en", "marks"))
    return words.get(english, "X")  # a box's cross


@cache
def _rows() -> dict[str, str]:
    lines = Path(__file__).with_suffix(".txt").read_text("utf-8").splitlines()
    return dict(line.split(": ", 1) for line in lines if line[:1].isalpha())
