"""A Parquet file, or a folder of them, read a few rows at a time."""

import math
import re
from collections.abc import Callable, Iterator
from typing import Any

from voicehub_narrate.documents.files import MIB
from voicehub_narrate.tables.formats.records import SKIP, TableError
from voicehub_narrate.tables.place import Place

MARK = b"PAR1"
_BATCH_ROWS = 256
# Spark and others keep their own notes in files and folders whose names start so.
_HIDDEN = re.compile(r"(^|/)[._]")
_PANDAS_INDEX = re.compile(r"__index_level_\d+__")


def records(
    table: Place, named: Callable[[list[str]], list[str]]
) -> Iterator[tuple[list[str], list[Any]]]:
    """Each row's names and cells. `named` gives the name that each heading is read as."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    for place in _files(table):
        with place.open() as source:
            try:
                file = pq.ParquetFile(source, buffer_size=MIB, pre_buffer=False)
                headings = [n for n in file.schema_arrow.names if not _PANDAS_INDEX.fullmatch(n)]
                read = {h: n for h, n in zip(headings, named(headings), strict=True) if n != SKIP}
                names = list(read.values())
                for batch in file.iter_batches(_BATCH_ROWS, columns=list(read), use_threads=False):
                    columns = (_cells(batch[heading]) for heading in read)
                    yield from ((names, list(cells)) for cells in zip(*columns, strict=True))
            except (pa.ArrowException, OSError, UnicodeError) as error:
                which = "" if place is table else f" has {place}, which"
                raise TableError(f"{which} cannot be read as Parquet ({error}).") from None


def _files(table: Place) -> list[Place]:
    if not table.is_folder():
        return [table]
    names = [name for name in table.files(deep=True) if not _HIDDEN.search(name)]
    if not (files := [table / name for name in names if name.lower().endswith(".parquet")]):
        raise TableError(" is a folder with no .parquet file.")
    return files


def _cells(column: Any) -> list[Any]:
    import pyarrow as pa

    if not pa.types.is_floating(column.type) and not pa.types.is_decimal(column.type):
        cells: list[Any] = column.to_pylist()
        return cells
    # Through text, so that a 32-bit 1.1 stays 1.1.
    return [_number(cell) for cell in column.cast(pa.string()).to_pylist()]


def _number(text: str | None) -> float | None:
    """pandas writes NaN for a blank cell, and then 7.0 for a 7 in that column."""
    if text is None or math.isnan(value := float(text)):
        return None
    return int(value) if value.is_integer() else value
