"""What xlsx and ods are read into.

Both are read a row at a time. The libraries for them build a whole row, or all of the styles,
before anything can be counted, and a few kilobytes can make that gigabytes.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from voicehub_narrate.documents.files import MIB
from voicehub_narrate.documents.formats.archive import Budget
from voicehub_narrate.tables.formats.records import Record

MAX_UNPACKED = 64 * MIB
MAX_ELEMENTS = 4_000_000
#: As in Excel.
MAX_COLUMNS = 16_384
#: With a workbook's repeats, and the blank cells before a row's last value, written out.
MAX_CELLS = 4_000_000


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


def paid_for(records: Iterable[Record], budget: Budget) -> Iterator[Record]:
    """Those that are not blank."""
    for line, cells in records:
        budget.spend("cells", len(cells))
        budget.spend("characters", sum(map(len, cells)))
        if any(map(str.strip, cells)):
            yield line, cells
