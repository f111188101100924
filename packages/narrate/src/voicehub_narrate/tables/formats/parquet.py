"""A Parquet file, or a folder of them, read a few rows at a time."""

import math
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from decimal import Decimal
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote
from uuid import UUID

from voicehub_narrate.documents.files import MIB
from voicehub_narrate.tables.formats.records import SKIP, TableError
from voicehub_narrate.tables.place import Place

MARK = b"PAR1"
_BATCH_ROWS = 256
_SUFFIXES = (".parquet", ".parq", ".pq")
# Spark and others keep their own notes in files and folders whose names start so.
_HIDDEN = re.compile(r"(^|/)[._]")
# Delta Lake, Hudi and Iceberg keep the files of rows that were changed or deleted.
_LOG = re.compile(r"(^|/)(_delta_log/|\.hoodie/|metadata/[^/]*\.metadata\.json$)")
_PANDAS_INDEX = re.compile(r"__index_level_\d+__")
_PARTITION = re.compile(r"([^/=]+)=([^/]*)/")
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"

#: Gives the name that each heading is read as.
Named = Callable[[list[str]], list[str]]
Records = Iterator[tuple[list[str], list[Any]]]


def records(table: Place, named: Named) -> Records:
    """Each row's names and cells."""
    if not table.is_folder():
        yield from _records(table, {}, named)
        return
    for name in _files(table):
        # A column that the table is split by is stored only in its folders' names.
        partition = {unquote(key): unquote(cell) for key, cell in _PARTITION.findall(name)}
        try:
            yield from _records(table / name, partition, named)
        except TableError as error:
            raise TableError(f" has {table / name}, which{error}") from None


def _files(folder: Place) -> list[str]:
    def is_parquet(name: str) -> bool:
        if suffix := PurePosixPath(name).suffix:
            return suffix.lower() in _SUFFIXES
        with (folder / name).open() as file:  # Hive and Athena write no suffix
            return file.read(len(MARK)) == MARK

    names = folder.files(deep=True)
    if any(map(_LOG.search, names)):
        raise TableError(" is a Delta, Hudi or Iceberg table, with old rows. Export it as Parquet.")
    if not (files := [name for name in names if not _HIDDEN.search(name) and is_parquet(name)]):
        raise TableError(" is a folder with no .parquet file.")
    return files


def _records(place: Place, partition: dict[str, str], named: Named) -> Records:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with place.open() as source:
        try:
            file = pq.ParquetFile(source, buffer_size=MIB, pre_buffer=False)
            own = [n for n in file.schema_arrow.names if not _PANDAS_INDEX.fullmatch(n)]
            fixed = {h: None if c == _NULL_PARTITION else c for h, c in partition.items()}
            headings = [*own, *(heading for heading in fixed if heading not in own)]
            read = {h: n for h, n in zip(headings, named(headings), strict=True) if n != SKIP}
            names, stored = list(read.values()), [heading for heading in read if heading in own]
            for batch in file.iter_batches(_BATCH_ROWS, columns=stored, use_threads=False):
                columns = (_cells(batch[h]) if h in own else [fixed[h]] * len(batch) for h in read)
                yield from ((names, list(cells)) for cells in zip(*columns, strict=True))
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise TableError(f" cannot be read as Parquet ({error}).") from None


def _cells(column: Any) -> list[Any]:
    import pyarrow as pa

    if pa.types.is_floating(column.type):  # through text, so that a 32-bit 1.1 stays 1.1
        return [_number(cell) for cell in column.cast(pa.string()).to_pylist()]
    if pa.types.is_temporal(column.type):
        column = column.cast(pa.string())
    return [_plain(cell) for cell in column.to_pylist()]


def _number(text: str | None) -> float | None:
    """pandas writes NaN for a blank cell, and then 7.0 for a 7 in that column."""
    if text is None or math.isnan(value := float(text)):
        return None
    return int(value) if value.is_integer() else value


def _plain(cell: Any) -> Any:
    """As a CSV file would have it. A decimal may be an id with more digits than a float holds."""
    if isinstance(cell, bytes) and b"\0" not in cell:  # Impala's text, and not a clip
        with suppress(UnicodeError):
            return cell.decode()
    if isinstance(cell, Decimal):
        return f"{cell:f}"
    return str(cell) if isinstance(cell, UUID) else cell
