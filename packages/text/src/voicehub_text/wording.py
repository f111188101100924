"""From text without markup to the words for it: respellings first, and then spoken forms."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from voicehub_text.traced import Traced

if TYPE_CHECKING:
    from voicehub_text.rules import Lexicon

# What models take as directions: <sigh>, <|speaker:1|>, [breath], [S1], [pause 1.5s],
# ${token:25}. A terminal's colours are here too: the core removes them, if they are still whole.
_TAG = re.compile(
    r"<[^<>\s\d=][^<>]{0,60}>|\[(?:[a-z_-]{2,30}|[A-Z]{1,10}\d{1,2}|pause [\d.]{1,6}m?s)\]"
    r"|\$\{\w{1,20}:\w{1,20}\}|\x1b\[[0-9;?]{0,40}[A-Za-z]"
)

# In plain text too, a reader says neither the marks of *stress*, nor an address with a query.
_STRESS = re.compile(r"(?<![\w*])([*_]{1,2})(?=[^\W_])[^*_]{0,200}[^\s*_](\1)(?![\w*])")
# Nor the dollar signs around a TeX formula, which has commands and single letters but no word.
_FORMULA = re.compile(
    r"(?<![\w$])(\${1,2})(?=\S)(?:\\[A-Za-z]{1,20}+|[A-Za-z](?![A-Za-z])|[^$\nA-Za-z]){1,200}+"
    r"(?<=[\w)}])(\1)(?![\w$])"
)
_LONG_ADDRESS = re.compile(r"https?://[\w.-]{1,200}+((?:/[^\s?]{0,500}+)?\?\w+=\S{0,2000}\w)")
# A line that was wrapped, or a wide gap, between a figure and its word: "$5" and "million".
_GAP = re.compile(r"(?<=\d)(?:[ \t]{0,8}\r?\n[ \t]{0,8}| {2,8})(?=[a-z])")
ADDRESS_SHORTENED = "Of a web address with a query, only the site was spoken."


class Wording:
    """`language` is that of the spoken forms; None for none. `turn_tag` is the family's."""

    def __init__(
        self,
        lexicon: Lexicon | None,
        language: str | None,
        turn_tag: re.Pattern[str] | None,
        warn: Callable[[str], object],
    ) -> None:
        self._lexicon, self._language, self._warn = lexicon, language, warn
        self._tags = [_TAG, turn_tag] if turn_tag else [_TAG]

    def needs_more(self, text: str) -> bool:
        """Whether the words for its end may depend on what follows, as for "$5" and "million"."""
        word = "".join(text[-100:].split()[-1:])
        if self._lexicon and self._lexicon.may_continue(word):
            return True
        if not self._language or "\n" in text[len(text.rstrip()) :]:
            return False
        if word[-1:].isalnum():  # the sentence was too long, and was cut at a space
            return word[0].isupper() or any(map(str.isdigit, word))
        return word[-1:] == "," and word[-2:-1].isdigit()  # "March 3," and then the year

    def of(self, written: Traced, *, heading: bool) -> Traced:
        """What is said for this text."""
        if not (self._lexicon or self._language):
            return written
        if self._lexicon:
            written = _composed(written)
        if self._language:
            written = self._without_unsaid(written)
        text, taken = written.text, bytearray(written.fixed)
        for pattern in self._tags:
            for tag in pattern.finditer(text):
                taken[tag.start() : tag.end()] = b"\1" * len(tag[0])
            text = pattern.sub(lambda tag: " " * len(tag[0]), text)
        edits = _claim(self._lexicon.matches(text), taken) if self._lexicon else []
        if self._language:
            from voicehub_text.forms import spoken_forms

            forms = spoken_forms(text, self._language, heading=heading)
            edits += _claim(((form.start, form.end, form.words) for form in forms), taken)
        return written.edited(sorted(edits))

    def _without_unsaid(self, written: Traced) -> Traced:
        text, taken = written.text, bytearray(written.fixed)
        edits = _claim(((*found.span(1), "") for found in _LONG_ADDRESS.finditer(text)), taken)
        if edits:
            self._warn(ADDRESS_SHORTENED)
        pairs = [*_STRESS.finditer(text), *_FORMULA.finditer(text)]
        marks = ((*found.span(mark), "") for found in pairs for mark in (1, 2))
        gaps = ((*found.span(), " ") for found in _GAP.finditer(text))
        return written.edited(sorted(edits + _claim(marks, taken) + _claim(gaps, taken)))


def _claim(edits: Iterable[tuple[int, int, str]], taken: bytearray) -> list[tuple[int, int, str]]:
    """The edits that touch nothing that is taken. They take what they replace."""
    free = []
    for start, end, words in edits:
        if start < end and taken.find(1, start, end) < 0:
            taken[start:end] = b"\1" * (end - start)
            free.append((start, end, words))
    return free


def _composed(written: Traced) -> Traced:
    """In NFC, as a lexicon's entries are."""
    if unicodedata.is_normalized("NFC", written.text):
        return written
    import regex

    return written.edited(
        (*found.span(), composed)
        for found in regex.finditer(r"\X", written.text)
        if (composed := unicodedata.normalize("NFC", found[0])) != found[0]
    )
