"""A line of a page, and the type in which most lines are set."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import Self


@dataclass(slots=True, eq=False)
class Line:
    """Lengths are in points, and `y` is the baseline's height above the foot of the page."""

    text: str
    page: int
    left: float
    right: float
    y: float
    size: float
    #: As for a `Block`.
    entries: tuple[tuple[int, str], ...] = ()
    note: bool = False
    anchors: tuple[str, ...] = ()
    cites: tuple[str, ...] = ()
    #: Whether it is part of the title that an entry of the outline leads to.
    titles: bool = False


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
            if above.size == below.size == size and above.y > below.y and below.text[:1].islower()
        )
        return cls(size, gaps.most_common(1)[0][0] if gaps else 1.2)

    def is_large(self, line: Line) -> bool:
        return line.size > 1.12 * self.size

    def is_apart(self, above: Line, below: Line) -> bool:
        """Whether there is more space between two lines than within a paragraph."""
        return above.y - below.y > 1.2 * self.leading * max(above.size, below.size)
