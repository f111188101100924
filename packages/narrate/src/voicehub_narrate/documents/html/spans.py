"""A table's cell that spans rows is said in each, so that later cells keep their columns."""

from collections.abc import Iterator

from turbohtml import Element

from voicehub import InvalidInputError
from voicehub_narrate.documents.html.tree import attribute

#: How many times the length of its markup a table may repeat.
_GROWTH = 10


class Spans:
    """Those of one group of rows."""

    def __init__(self, name: str, rows: Element) -> None:
        self._name, self._row, self._column = name, 0, 0
        self._allowance = _GROWTH * len(rows.html)
        #: By its first column: a cell's last row, its width and its words.
        self._cells: dict[int, tuple[int, int, str]] = {}

    def next_row(self) -> None:
        self._row, self._column = self._row + 1, 0

    def add(self, cell: Element, words: str) -> None:
        """Move past a cell of this row."""
        rows, width = (attribute(cell, name).strip()[:5] for name in ("rowspan", "colspan"))
        last_row = self._row + (int(rows) or 99_999) - 1 if rows.isdecimal() else 0
        columns = max(int(width), 1) if width.isdecimal() else 1
        self._cells[self._column] = last_row, columns, words
        self._column += columns

    def from_above(self) -> Iterator[str]:
        """Move past the cells that reach down to here, and give their words."""
        while (cell := self._cells.get(self._column)) and cell[0] >= self._row:
            self._column += cell[1]
            self._allowance -= len(cell[2]) + 1
            if self._allowance < 0:
                raise InvalidInputError(f"{self._name} has a table whose rowspans repeat too much.")
            yield cell[2]
