"""Fits the words of replacements into the text around them."""

import re
import unicodedata
from collections.abc import Iterator

from voicehub_text.forms.rules import Replacement

_SENTENCE_START = re.compile(r"(?:\A|[.!?][\"”’)]*\s)[\s\"“‘(]*\Z")
_TWO_FIGURES = re.compile(r"\d\s{1,9}[$£€¥]? ?\d")
# A voice says nothing for these marks, so "20 - 5" and "20 (5 left)" would both be twenty-five.
_SILENT_GAP = re.compile(r"0[-\s–—|·•_\"“”‘’()\[\]]{1,9}(?=[$£€¥]?\d)")


def join(text: str, replacements: list[Replacement]) -> Iterator[Replacement]:
    """Add the spaces, commas and capitals that the words need where they stand."""
    starts = {each.start for each in replacements}
    pauses = {each.start for each in replacements if each.words == ","}
    previous_end = 0
    for start, end, words in replacements:
        if not words.isdigit():
            # A voice runs on past a full stop if a small letter follows it.
            opening = _SENTENCE_START.search(text, max(previous_end, start - 9), start)
            if opening and not text[start].islower():
                words = words[0].upper() + words[1:]
            # "In 2020 5 left" must not become "twenty twenty five".
            gap = _SILENT_GAP.match(text, end - 1)
            if (_TWO_FIGURES.match(text, end - 1) and end not in pauses) or (
                gap and starts.isdisjoint(range(end, gap.end()))
            ):
                words += "," if text[end].isspace() else ", "
            if 0 < start == previous_end or _is_close(text[start - 1 : start]):
                words = words if words[0] in ", " else f" {words}"
            if end not in starts and re.match(r"[^\W_]|[$£€¥]", text[end : end + 1]):
                words = words.rstrip() + " "
        previous_end = end
        yield Replacement(start, end, words)


def _is_close(character: str) -> bool:
    """Whether words that follow it need a space."""
    kind = unicodedata.category(character or " ")
    return kind[0] in "LMN" or kind == "Sc" or bool(re.match("[?!,;:%°]", character))
