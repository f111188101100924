"""What a rule is, and how a list of rules becomes replacements."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import NamedTuple

from voicehub_text.languages import language_code

Match = re.Match[str]
#: Words for the whole match; or words for some named groups, while the rest of the match stays as
#: written; or None, which leaves the match to later rules.
Reading = str | dict[str, str] | None

#: The languages that share the rules in `european/`.
EUROPEAN = ("es", "fr", "de", "it", "pt")
#: The reading of a doubtful form. No later rule of its language reads a part of it.
LITERAL: dict[str, str] = {}
#: How many characters a rule sees on each side of its match. A bound keeps the time linear.
_CONTEXT = 40
#: What has become of a character; 0 until a rule takes it.
_READ, _DOUBTED = b"\1", b"\2"
_IS_FREE = b"\1".ljust(256, b"\0")


class Replacement(NamedTuple):
    """The words to say in place of `text[start:end]`."""

    start: int
    end: int
    words: str


class Style(NamedTuple):
    """What a reading depends on, apart from the text."""

    #: A two-letter code.
    language: str = "en"
    region: str = ""
    heading: bool = False
    #: Whether the words go to espeak, which says some numbers better from their digits.
    for_espeak: bool = False
    #: The marks, of `/`, `-` and `.`, with which a date is known to be written in each order.
    day_first: str = ""
    month_first: str = ""
    #: The end of the text before this one.
    earlier: str = ""


def style_of(language: str | None) -> Style:
    """For a code such as `en-GB`."""
    region = re.search(r"[-_]([^-_]{2})(?![^-_])", language or "")
    return Style(language_code(language) if language else "", region[1].upper() if region else "")


@dataclass(eq=False)
class Rule:
    """A pattern, and the function that reads its matches."""

    source: str
    read: Callable[[Match, Style], Reading]
    #: The group that the rule takes for its own. The rest of a match is only its context.
    claims: int | str = 0

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Compiled on first use, since most text needs few of the rules."""
        return re.compile(self.source)


def rule(source: str, claims: int | str = 0) -> Callable[[Callable[[Match, Style], Reading]], Rule]:
    """Make a function the rule for a pattern."""
    return lambda read: Rule(source, read, claims)


def any_of(words: Iterable[str]) -> str:
    """A pattern for any of these, the longest first."""
    return f"(?:{'|'.join(map(re.escape, sorted(words, key=len, reverse=True)))})"


def before(found: Match, pattern: str) -> Match | None:
    """Match `pattern` against the text that ends where `found` starts."""
    start = found.start()
    return re.compile(rf"(?:{pattern})\Z").search(found.string, max(0, start - _CONTEXT), start)


def after(found: Match, pattern: str) -> Match | None:
    """Match `pattern` against the text that starts where `found` ends."""
    return re.compile(pattern).match(found.string, found.end(), found.end() + _CONTEXT)


def apply(
    rules: Iterable[Rule],
    last: Callable[[str, Style], Iterable[Rule]] | None,
    text: str,
    style: Style,
) -> list[Replacement]:
    """Give each part of `text` to the first rule that reads it.

    `last` gives more rules, for the characters that `rules` have left.
    """
    taken = bytearray(len(text))
    replacements = [*_read(rules, text, style, taken)]
    if last:
        taken = taken.replace(_DOUBTED, b"\0")
        left = "".join(compress(text, taken.translate(_IS_FREE)))
        replacements += _read(last(left, style), text, style, taken)
    return sorted(replacements)


def _read(
    rules: Iterable[Rule], text: str, style: Style, taken: bytearray
) -> Iterator[Replacement]:
    for each in rules:
        for found in each.pattern.finditer(text):
            start, end = found.span(each.claims)
            if not any(taken[start:end]) and (said := each.read(found, style)) is not None:
                taken[start:end] = (_DOUBTED if said is LITERAL else _READ) * (end - start)
                yield from _changes(found, said)


def rewrite(text: str, replacements: Iterable[tuple[int, int, str]]) -> str:
    """The text with these, which are in order."""
    parts, done = [], 0
    for start, end, words in replacements:
        parts += [text[done:start], words]
        done = end
    return "".join(parts) + text[done:]


def _changes(found: Match, reading: str | dict[str, str]) -> list[Replacement]:
    if isinstance(reading, str):
        return [Replacement(*found.span(), reading)] if reading != found[0] else []
    return [
        Replacement(*found.span(group), words)
        for group, words in reading.items()
        if found[group] and found[group] != words
    ]
