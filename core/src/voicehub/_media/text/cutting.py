"""Cutting a whole text into pieces."""

from itertools import pairwise

from voicehub._media.text.measure import is_speakable, weight
from voicehub._media.text.pieces import Piece


def split(text: str, limit: int | None, language: str | None = None) -> list[Piece]:
    """The pieces of a whole text."""
    whole = text.strip()
    if limit is None or (len(whole) <= limit and weight(whole) <= limit):
        return [Piece(0, text)]
    return _cut(text, limit, language, eager=False)


def sentences(text: str, limit: int, language: str | None = None) -> list[Piece]:
    """One piece for each sentence in `language`, or several if it weighs more than `limit`."""
    return _cut(text, limit, language, eager=True)


def _cut(text: str, limit: int, language: str | None, *, eager: bool) -> list[Piece]:
    from voicehub._media.text.splitter import Splitter  # short texts need not import `regex`

    splitter = Splitter(limit, language or "", eager=eager, least_first=None)
    # Blank stretches join a neighbour, so that the spans of what is spoken cover them too.
    starts = [p.start for p in splitter.feed(text) + splitter.finish() if not p.text.isspace()]
    if starts[1:] and not is_speakable(text[starts[-1] :]) and weight(text[starts[-2] :]) <= limit:
        starts.pop()  # so do marks after the last sentence, such as an ellipsis
    edges = [0, *starts[1:], len(text)]
    return [Piece(begin, text[begin:end]) for begin, end in pairwise(edges)]
