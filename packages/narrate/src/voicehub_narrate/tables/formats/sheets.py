"""What xlsx and ods are read into.

Both are read a row at a time. The libraries for them build a whole row, or all of the styles,
before anything can be counted, and a few kilobytes can make that gigabytes.
"""

from collections.abc import Iterator
from typing import NamedTuple

from voicehub_narrate.documents.files import MIB
from voicehub_narrate.documents.formats.archive import Archive
from voicehub_narrate.tables.formats.records import (
    HEADER_ROWS,
    MAX_CELLS,
    MAX_COLUMNS,
    MAX_ROWS,
    Record,
)

MAX_UNPACKED = 64 * MIB
MAX_ELEMENTS = 4_000_000


class Unclear(str):
    """A cell's value, where a spreadsheet shows something else: a date, 50% or $12.50."""


class Uncomputed(str):
    """A formula whose result the file does not hold."""


class Sheet(NamedTuple):
    name: str
    is_hidden: bool
    #: They can be read only until the next sheet is asked for.
    records: Iterator[Record]
    #: The rows that it surely has, as far as that is known without parsing them.
    least_rows: int = 0


class Budget:
    """A few bytes of a workbook can stand for any number of rows and cells."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._cells = self._characters = 0

    def check_column(self, column: int) -> None:
        self._check(column, MAX_COLUMNS, "columns")

    def spend(self, cells: list[str], rows: int = 1) -> None:
        self._cells += len(cells) * rows
        self._characters += sum(map(len, cells)) * rows
        self._check(self._cells, MAX_CELLS, "cells")
        self._check(self._characters, MAX_UNPACKED, "characters")
        if rows > MAX_ROWS + HEADER_ROWS:
            self._check(rows, MAX_ROWS, "rows")

    def _check(self, count: int, limit: int, what: str) -> None:
        if count > limit:
            raise self._archive.error(f"it has more than {limit:,} {what}. Split it")
