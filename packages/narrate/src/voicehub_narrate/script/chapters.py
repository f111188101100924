"""A book's chapters, and picking some of them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from voicehub import InvalidInputError
from voicehub_narrate.script.lines import Line
from voicehub_narrate.script.written import written

_LETTERS_A_SECOND = 15
_RANGE = re.compile(r"(\d{1,6})(?:\s*([-–])\s*(\d{1,6})?)?")


@dataclass(frozen=True)
class Chapter:
    """One chapter of a book. Any text before the first heading is a chapter too."""

    #: From 1, among all of the book's chapters.
    number: int
    title: str
    #: Its lines, in order.
    lines: Sequence[Line] = field(repr=False, compare=False)

    @property
    def words(self) -> int:
        """How many words it has, as written."""
        return sum(len(written(line).split()) for line in self.lines)

    @property
    def seconds(self) -> float:
        """Its length at a usual pace, estimated from its spoken text and its pauses."""
        return sum(_estimate(line) + line.rest for line in self.lines)


def _estimate(line: Line) -> float:
    part, text = line.voice, line.text
    wide = 0 if text.isascii() else sum(unicodedata.east_asian_width(c) == "W" for c in text)
    return (len(text) + 2 * wide) / _LETTERS_A_SECOND / part.speed / part.tempo


def chapters_of(lines: Sequence[Line], title: str) -> list[Chapter]:
    starts = [index for index, line in enumerate(lines) if line.chapter or not index]
    return [
        Chapter(number, lines[start].chapter or title, lines[start:end])
        for number, (start, end) in enumerate(zip(starts, [*starts[1:], None], strict=True), 1)
    ]


def pick(chapters: Sequence[Chapter], wanted: str | Iterable[int]) -> list[Chapter]:
    """The chapters with these numbers, in the book's order. A string is as "2-4,7,9-"."""
    count = len(chapters)
    ranges = _ranges(wanted, count) if isinstance(wanted, str) else [(n, n) for n in wanted]
    if not ranges or not all(1 <= first <= last <= count for first, last in ranges):
        raise InvalidInputError(
            f"Cannot pick the chapters {wanted!r}: the book has 1 to {count}, which "
            "--list-chapters shows."
        )
    return [c for c in chapters if any(first <= c.number <= last for first, last in ranges)]


def _ranges(text: str, count: int) -> list[tuple[int, int]]:
    ranges = []
    for part in text.split(","):
        if not (found := _RANGE.fullmatch(part.strip())):
            raise InvalidInputError(f"Name chapters by number, as 2-4,7, and not as {text!r}.")
        ranges.append((int(found[1]), int(found[3] or (count if found[2] else found[1]))))
    return ranges
