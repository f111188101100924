"""A table's rows. Every cell gets a word, so that a listener can count the columns."""

import regex

from voicehub_text.markup.cursor import Cursor
from voicehub_text.markup.inline import Inline

#: The row of dashes under a table's head.
DASHES = regex.compile(r"[\s>]*+\|?(?:\s*+:?-++:?\s*+(?:\||\Z))++\s*+")
_FIRST_ROW = regex.compile(
    r"\|[^\n]{1,4000}+(?<=\|[ \t\r]{0,8})\n|\| [^\n|]{0,4000}+\|[^\n]{0,4000}+\n"
)
_LINE = regex.compile(r"[^\n]{1,4000}+\n")
_CELL = regex.compile(r"((?:<\|[^|<>\s]{1,40}\|>|`[^`]{1,200}`|\\.|[^|\n])*+)[|\n]")


class Table:
    """The one that is being read. Until its row of dashes, only a line with outer bars is a row."""

    def __init__(self, dashes: str = "") -> None:
        self.columns = len(regex.findall("-+", dashes))
        self._has_outer_bars = dashes.lstrip("> \t").startswith("|")

    def cells_here(self, cursor: Cursor) -> list[tuple[int, int]]:
        """The span of each cell in `cursor.text`, without its padding, if this line is a row."""
        row = cursor.peek(_LINE if self.columns else _FIRST_ROW)
        if not row or "|" not in row[0] or row[0].startswith("<|"):
            return []
        cells = list(_CELL.finditer(row.string, *row.span()))
        if len(cells) > 1 and not cells[-1][1].strip():  # what follows the last bar
            cells.pop()
        if row[0][0] == "|" and (self._has_outer_bars or len(cells) > self.columns):
            cells.pop(0)
        spans = [_unpadded(cell) for cell in cells]
        # A short row is filled in, but not so far that a short text could ask for endless speech.
        missing = min(self.columns - len(spans), len(spans))
        return spans + [(row.end() - 1, row.end() - 1)] * missing


def _unpadded(cell: regex.Match[str]) -> tuple[int, int]:
    start = cell.end(1) - len(cell[1].lstrip())
    return start, start + len(cell[1].strip())


def read_row(cursor: Cursor, cells: list[tuple[int, int]], inline: Inline) -> None:
    """Consume the row, but not its line's end."""
    texts = [cursor.text[start:end] for start, end in cells]
    separator = "; " if any(", " in text for text in texts) else ", "
    for index, (start, end) in enumerate(cells if any(texts) else ()):
        cursor.replace(start - cursor.index, separator if index else "")
        inline.read_value(cursor.part(start, end), "cell")
        cursor.drop(end - start)
    cursor.drop(cursor.text.index("\n", cursor.index) - cursor.index)
