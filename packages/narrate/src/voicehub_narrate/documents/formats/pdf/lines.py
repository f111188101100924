"""A line of a page, and the type in which most lines are set."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

#: Stands for a glyph whose font does not say which character it is.
UNNAMED = "\ufffd"
#: A drop capital is more than this many times the size of its paragraph's type.
INITIAL = 1.8


@dataclass(slots=True, eq=False)
class Line:
    """Lengths are in points, along and across its baseline, which is at `y`."""

    #: A tab stands for a wide gap.
    text: str
    #: From 0.
    page: int
    left: float
    right: float
    y: float
    size: float
    #: By how many degrees it is turned.
    turn: int = 0
    #: The heights of the page's edges below and above it.
    foot: float = 0
    head: float = 0
    #: Whether the file marks it as a header, a footer, a watermark or a line's number.
    is_furniture: bool = False
    #: Its name, if the line begins and ends in one.
    font: str = ""
    #: "figures" or "tables", if it is part of one.
    kind: str = ""
    #: Whether the text runs on past it, as past a figure.
    is_aside: bool = False
    #: As for a `Block`.
    entries: tuple[tuple[int, str], ...] = ()
    note: bool = False
    anchors: tuple[str, ...] = ()
    cites: tuple[str, ...] = ()
    #: Whether it is part of the title that an entry of the outline leads to.
    titles: bool = False

    @property
    def place(self) -> str:
        return f"page {self.page + 1}"

    def is_right_of(self, other: "Line") -> bool:
        """Whether it is higher up, in a later column of the same page."""
        return self.page == other.page and self.y > other.y and self.left > other.right


@dataclass(frozen=True)
class Type:
    """The size of the body text, and the distance between its lines as a multiple of that."""

    size: float
    leading: float

    @classmethod
    def of(cls, pages: list[list[Line]]) -> Self:
        sizes: Counter[float] = Counter()
        for line in (line for page in pages for line in page):
            sizes[line.size] += len(line.text)
        size = sizes.most_common(1)[0][0]
        gaps = Counter(
            round((above.y - below.y) / size, 1)
            for page in pages
            for above, below in pairwise(page)
            if above.size == below.size == size and below.text[:1].islower()
            if 0 < above.y - below.y < 3 * size
        )
        return cls(size, gaps.most_common(1)[0][0] if gaps else 1.2)

    def is_large(self, line: Line) -> bool:
        return line.size > 1.12 * self.size

    def is_small(self, line: Line) -> bool:
        return line.size < 0.95 * self.size

    def is_apart(self, above: Line, below: Line) -> bool:
        """Whether there is more space between two lines than within a paragraph."""
        return abs(above.y - below.y) > 1.2 * self.leading * max(above.size, below.size)
