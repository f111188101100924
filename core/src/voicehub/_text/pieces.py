"""A piece is the text of one request."""

from dataclasses import dataclass
from itertools import pairwise

from voicehub._text.measure import weight


@dataclass(frozen=True)
class Piece:
    start: int
    text: str

    @property
    def span(self) -> tuple[int, int]:
        return self.start, self.start + len(self.text)


def split(text: str, limit: int | None, start: int = 0) -> list[Piece]:
    """The pieces of a whole text that begins at offset `start`."""
    whole = text.strip()
    if limit is None or (len(whole) <= limit and weight(whole) <= limit):
        return [Piece(start, text)]
    return _cut(text, limit, start, eager=False)


def sentences(text: str, limit: int) -> list[Piece]:
    """One piece for each sentence, or several if it weighs more than `limit`."""
    return _cut(text, limit, 0, eager=True)


def _cut(text: str, limit: int, start: int, *, eager: bool) -> list[Piece]:
    from voicehub._text.splitter import Splitter  # short texts need not import `regex`

    splitter = Splitter(limit, eager=eager, first_clause=False)
    # Blank stretches join a neighbour, so that the spans of what is spoken cover them too.
    starts = [p.start for p in splitter.feed(text) + splitter.finish() if not p.text.isspace()]
    edges = [0, *starts[1:], len(text)]
    return [Piece(start + begin, text[begin:end]) for begin, end in pairwise(edges)]
