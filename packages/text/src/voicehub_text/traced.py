"""What a format's reader gives: text that knows where it was written, and the breaks in it."""

from __future__ import annotations

from array import array
from collections.abc import Container, Iterable
from dataclasses import dataclass

#: A start, an end, and the words for what lies between them.
Edit = tuple[int, int, str]


@dataclass(frozen=True, slots=True)
class Traced:
    """Text, with the span of the caller's text that each of its characters came from."""

    text: str
    starts: array[int]
    ends: array[int]
    #: Not 0 for each character that is to be said as it is, with no respelling or spoken form.
    fixed: bytes

    @classmethod
    def copy(cls, text: str, start: int) -> Traced:
        """Text just as it was written at `start`."""
        edges = array("I", range(start, start + len(text) + 1))
        return cls(text, edges[:-1], edges[1:], bytes(len(text)))

    @classmethod
    def instead(cls, text: str, start: int, end: int, *, fixed: bool = False) -> Traced:
        """Text that stands, as a whole, for what was written from `start` to `end`."""
        size = len(text)
        return cls(
            text, array("I", [start]) * size, array("I", [end]) * size, bytes([fixed]) * size
        )

    @classmethod
    def join(cls, parts: Iterable[Traced]) -> Traced:
        """The parts, one after another."""
        texts, starts, ends, fixed = [], array("I"), array("I"), bytearray()
        for part in parts:
            texts.append(part.text)
            starts += part.starts
            ends += part.ends
            fixed += part.fixed
        return cls("".join(texts), starts, ends, bytes(fixed))

    def __getitem__(self, part: slice) -> Traced:
        return Traced(self.text[part], self.starts[part], self.ends[part], self.fixed[part])

    def edited(self, edits: Iterable[Edit], fixed: Container[Edit] = ()) -> Traced:
        """With these, which are in order. Those in `fixed` are then said as they are."""
        parts: list[Traced] = []
        done = 0
        for start, end, words in edits:
            span = self.starts[start], self.ends[end - 1]
            said = self.instead(words, *span, fixed=(start, end, words) in fixed)
            parts += self[done:start], said
            done = end
        return self.join([*parts, self[done:]]) if parts else self


@dataclass(frozen=True, slots=True)
class Break:
    """The end of a piece, with the silence that follows it."""

    start: int
    end: int
    seconds: float
    #: Whether the caller wrote it. One that only follows from the layout yields to such a break,
    #: and is heard only between speech.
    explicit: bool = False
    #: Whether the text up to the next break is a heading.
    heading: bool = False


@dataclass(frozen=True, slots=True)
class Gap:
    """Written text for which there are no words, such as a formula that is too hard."""

    start: int
    end: int
    #: As for `Unreadable`.
    reason: str


class Seam:
    """An edge of a `say-as`, which parts its words from any that touch it, as in 12km."""


Event = Traced | Break | Gap | Seam
