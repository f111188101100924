"""A piece is the text of one request."""

from dataclasses import dataclass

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
    from voicehub._text.splitter import Splitter  # short texts need not import `regex`

    splitter = Splitter(limit)
    return [Piece(start + p.start, p.text) for p in splitter.feed(text) + splitter.finish()]
