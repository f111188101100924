"""What a rule is, and how a list of rules becomes replacements."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from voicehub_text.forms.tags import TAG

Match = re.Match[str]
#: Words for the whole match; or words for some named groups, while the rest of the match stays as
#: written; or None, which leaves the match to later rules.
Reading = str | dict[str, str] | None

#: The reading of a doubtful form. No later rule reads a part of it.
AS_WRITTEN: dict[str, str] = {}
#: How many characters a rule sees on each side of its match. A bound keeps the time linear.
_CONTEXT = 40
_WIDE_SIGNS = str.maketrans("％＄￥￡＋＝－／．＃＆＠\u00a0", "%$¥£+=-/.#&@ ")
_OTHER_DIGITS = re.compile(r"[^\D0-9]+")


class Replacement(NamedTuple):
    """The words to say in place of `text[start:end]`."""

    start: int
    end: int
    words: str


class Style(NamedTuple):
    """What a reading depends on, apart from the text."""

    region: str = ""
    heading: bool = False


@dataclass
class Rule:
    """A pattern, and the function that reads its matches."""

    source: str
    read: Callable[[Match, Style], Reading]

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Compiled on first use, since most text needs few of the rules."""
        return re.compile(self.source)


def rule(source: str) -> Callable[[Callable[[Match, Style], Reading]], Rule]:
    """Make a function the rule for a pattern."""
    return lambda read: Rule(source, read)


def any_of(words: Iterable[str]) -> str:
    """A pattern for any of these, the longest first."""
    return f"(?:{'|'.join(map(re.escape, sorted(words, key=len, reverse=True)))})"


def table(entries: str) -> dict[str, str]:
    """Parse `a b=words; c=words`, in which each key left of a `=` gets the words right of it."""
    pairs = (entry.rpartition("=") for entry in re.split(r"[;\n]", entries))
    return {key: words.strip() for keys, _, words in pairs for key in keys.split()}


def before(found: Match, pattern: str) -> Match | None:
    """Match `pattern` against the text that ends where `found` starts."""
    start = found.start()
    return re.compile(rf"(?:{pattern})\Z").search(found.string, max(0, start - _CONTEXT), start)


def after(found: Match, pattern: str) -> Match | None:
    """Match `pattern` against the text that starts where `found` ends."""
    return re.compile(pattern).match(found.string, found.end(), found.end() + _CONTEXT)


def fold(text: str) -> str:
    """Write every script's digits, and fullwidth signs, in ASCII. The length stays the same."""
    if text.isascii():
        return text
    return _OTHER_DIGITS.sub(
        lambda run: "".join(str(unicodedata.decimal(digit)) for digit in run[0]),
        text.translate(_WIDE_SIGNS),
    )


def apply(rules: Iterable[Rule], text: str, style: Style) -> list[Replacement]:
    """Give each part of `text` to the first rule that reads it."""
    folded = fold(text)
    # Tags are blanked out, so that no rule matches in one, or takes it for context.
    folded = re.sub(TAG, lambda tag: "\0" * len(tag[0]), folded)
    taken = bytearray(len(text))
    replacements: list[Replacement] = []
    for each in rules:
        for found in each.pattern.finditer(folded):
            start, end = found.span()
            if taken.find(1, start, end) < 0 and (reading := each.read(found, style)) is not None:
                taken[start:end] = b"\1" * (end - start)
                replacements += _changes(found, reading)
    if not text.isascii():
        replacements += _unread_digits(text, folded, replacements)
    return sorted(replacements)


def rewrite(text: str, replacements: Iterable[Replacement]) -> str:
    """The text as it is spoken."""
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


def _unread_digits(text: str, folded: str, replacements: list[Replacement]) -> list[Replacement]:
    """ASCII for other digits in forms that stay as written, since a voice would drop them."""
    unread = list(text)
    for start, end, _ in replacements:
        unread[start:end] = " " * (end - start)
    runs = (run.span() for run in _OTHER_DIGITS.finditer("".join(unread)))
    return [Replacement(a, b, folded[a:b]) for a, b in runs if folded[a] != "\0"]
