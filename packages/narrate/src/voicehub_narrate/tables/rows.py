"""Tables, as spreadsheets, scripts and data sets keep them, read into rows of named cells."""

import io
import json
import re
import sys
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any

from voicehub import InvalidInputError
from voicehub.plugin import decode_text
from voicehub_narrate.documents.files import MIB, read_text
from voicehub_narrate.documents.formats.archive import Archive, Budget, opened
from voicehub_narrate.tables.formats import delimited, parquet, sheets
from voicehub_narrate.tables.formats.data_sets import COMMON_VOICE, list_columns
from voicehub_narrate.tables.formats.ods import ods_sheets
from voicehub_narrate.tables.formats.records import (
    HEADER_ROWS,
    MAX_ROWS,
    SKIP,
    Record,
    TableError,
    check,
    column_name,
    line_error,
)
from voicehub_narrate.tables.formats.sheets import Sheet, Unclear, Uncomputed
from voicehub_narrate.tables.place import Place

MAX_BYTES = 64 * MIB
_WORKBOOK = b"PK\3\4"
_HEAD_LINES = 1000
# The column of a data set's recordings. Their names, less the suffix, become the ids.
_CLIP_NAME = "-path"

#: The line that a row starts on, and its cells that are not blank, by column.
Row = tuple[int, dict[str, Any]]


@dataclass(frozen=True)
class Shape:
    """What the user says about a table. The rest is detected."""

    columns: Sequence[str] | None = None
    text_column: str | None = None
    ignored: Collection[str] = ()
    separator: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        if isinstance(self.columns, str):
            raise InvalidInputError("columns takes a list of names.")
        if self.columns is not None and self.text_name not in map(column_name, self.columns):
            raise InvalidInputError(f"The columns must include {self.text_name}, as in id,-,text.")
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise InvalidInputError("The separator is one character, such as | or a tab.")

    @property
    def text_name(self) -> str:
        """The name of the column to speak."""
        return column_name(self.text_column or "text")

    @property
    def header_marks(self) -> tuple[str, ...]:
        """A header is a row with any of these cells. Common Voice's is told by its own."""
        return (self.text_name,) if self.text_column else ("text", "client_id")

    def names(self, headings: Iterable[str]) -> list[str]:
        """The name that each column is read as."""
        names = [SKIP if cell.strip() == SKIP else column_name(cell) for cell in headings]
        renamed = {"text": SKIP, self.text_name: "text"}
        if {"client_id", "path", "sentence"} <= set(names):
            own = {} if self.text_name in names else {"sentence": "text"}
            unused = dict.fromkeys((*COMMON_VOICE, "sentence"), SKIP)
            renamed = unused | {"path": SKIP if "id" in names else _CLIP_NAME} | renamed | own
        renamed |= dict.fromkeys(map(column_name, self.ignored), SKIP)
        return [renamed.get(name, name) for name in names]


def read_rows(path: Path, shape: Shape) -> list[Row]:
    """The rows of a table that is small enough to hold."""
    if path.is_dir() or (path.is_file() and _mark(Place(path)) in (_WORKBOOK, parquet.MARK)):
        found = _found_rows(Place(path), shape)
    else:
        text = read_text(path, MAX_BYTES, shape.encoding)
        found = _written_rows(path.name, text, partial(io.StringIO, text, newline=""), shape)
    return list(_told(path, found, MAX_ROWS))


def stream_rows(table: Place, shape: Shape) -> Iterator[Row]:
    """The same rows, read as they are needed. Only a workbook has a limit."""
    if table.is_local and Path(table.path).is_fifo():
        raise InvalidInputError(f"{table} is a pipe, and must be read more than once. Save it.")
    return _told(table, _found_rows(table, shape), sys.maxsize)


def _told(table: object, rows: Iterator[Row], limit: int) -> Iterator[Row]:
    """The rows, with the table's name in any error."""
    count = 0
    try:
        for count, row in enumerate(rows, 1):
            check(count, limit, "rows")
            yield row
    except TableError as error:
        raise InvalidInputError(f"{table}{error}") from None
    if not count:
        raise InvalidInputError(f"{table} has no rows to speak.")


def _mark(table: Place) -> bytes:
    with table.open() as file:
        return file.read(4)


def _found_rows(table: Place, shape: Shape) -> Iterator[Row]:
    if table.is_folder() or (mark := _mark(table)) == parquet.MARK:
        yield from _parquet_rows(table, shape)
    elif mark == _WORKBOOK:
        with table.on_disk(MAX_BYTES) as path:
            yield from _sheet_rows(path, shape)
    else:
        lines = partial(_lines, table, shape.encoding)
        head = "".join(islice(lines(), _HEAD_LINES))
        yield from _written_rows(table.path, head, lines, shape)


def _lines(table: Place, encoding: str | None) -> Iterator[str]:
    with table.open() as file:
        rest = ""
        for text in decode_text(iter(partial(file.read, MIB), b""), str(table), encoding):
            for start in range(0, len(text), MIB):  # the first text is all that detection read
                more = io.StringIO(rest + text[start : start + MIB], newline="")
                *whole, rest = more.readlines()
                check(len(rest), MAX_BYTES, "characters in a line")
                yield from whole
        yield rest


def _parquet_rows(table: Place, shape: Shape) -> Iterator[Row]:
    if shape.columns or shape.separator:
        raise TableError(" is Parquet, which takes no --columns or --separator.")

    def named(headings: list[str]) -> list[str]:
        return _column_names((1, headings), shape)

    for number, (names, cells) in enumerate(parquet.records(table, named), 1):
        yield number, _row(names, cells)


def _written_rows(name: str, head: str, lines: delimited.Lines, shape: Shape) -> Iterator[Row]:
    """`head` is enough of the text to tell its form."""
    if name.lower().endswith((".jsonl", ".ndjson", ".json")) or re.match(r'\s*\{\s*"', head):
        return _json_rows(lines(), shape)
    return _text_rows(head, lines, shape)


def _json_rows(lines: Iterable[str], shape: Shape) -> Iterator[Row]:
    if shape.columns or shape.separator:
        raise TableError(" is JSON Lines, which takes no --columns or --separator.")
    for line, source in enumerate(lines, 1):
        if not source.strip():
            continue
        try:
            value = json.loads(source)
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", "it is nested too deep, or a number is too long")
            raise line_error(line, f"not JSON ({reason}). Write one object on each line.") from None
        if not isinstance(value, dict):
            raise line_error(line, 'write one object on each line, as {"text": "Hello."}.')
        if len(set(map(column_name, value))) < len(value):
            raise line_error(line, "two keys differ only in case.")
        yield line, _row(shape.names(value), value.values())


def _text_rows(text: str, lines: delimited.Lines, shape: Shape) -> Iterator[Row]:
    separators = shape.separator or delimited.SEPARATORS
    if shape.columns:
        separator = shape.separator or delimited.find_separator(text, len(shape.columns))
        records = delimited.read_body(lines, separator, 0)
        yield from _named(records, (1, list(shape.columns)), shape)
    elif "|" in separators and not shape.text_column and (columns := _list_columns(text)):
        quoted = text.lstrip().startswith('"')  # even the ids, as a spreadsheet may save them
        yield from _named(delimited.split(lines(), "|", quoted=quoted), (1, columns), shape)
    elif found := delimited.find_header(text, separators, shape.header_marks):
        separator, header = found
        yield from _named(delimited.read_body(lines, separator, header[0]), header, shape)
    else:
        raise _no_text_column(text.strip().partition("\n")[0].strip(), shape)


def _list_columns(text: str) -> list[str] | None:
    lines = (line.rstrip("| \n") for line in io.StringIO(text, newline=None))
    return list_columns([line.split("|") for line in islice(filter(None, lines), HEADER_ROWS)])


def _sheet_rows(path: Path, shape: Shape) -> Iterator[Row]:
    if shape.separator:
        raise TableError(" is a workbook, which takes no --separator.")
    kind = "an xlsx or ods workbook"
    budget = Budget(str(path), {"cells": sheets.MAX_CELLS, "characters": sheets.MAX_UNPACKED})
    with opened(path, kind, sheets.MAX_UNPACKED, sheets.MAX_ELEMENTS) as archive:
        try:
            yield from _rows_of_one_sheet(_sheets(archive), budget, shape)
        except InvalidInputError:
            raise
        except (ValueError, LookupError, OverflowError) as error:
            problem = f" is not {kind}, or is damaged ({str(error)[:100]})."
            raise TableError(f"{problem} Save it as CSV.") from None


def _sheets(archive: Archive) -> Iterator[Sheet]:
    if "content.xml" in archive:
        return ods_sheets(archive)
    from voicehub_narrate.tables.formats.xlsx import xlsx_sheets  # openpyxl is slow to load

    return xlsx_sheets(archive)


def _rows_of_one_sheet(workbook: Iterable[Sheet], budget: Budget, shape: Shape) -> Iterator[Row]:
    spoken: str | None = None
    first_row: list[str] = []
    for sheet in workbook:
        records = sheets.paid_for(sheet.records, budget)
        head = [] if sheet.is_hidden else list(islice(records, HEADER_ROWS + 1))
        first_row = first_row or (head[0][1] if head else [])
        header, body = _split_at_header(head, shape)
        if not (header and body):
            first_row = header[1] if header else first_row
            continue
        if spoken is not None:
            raise TableError(
                f" has rows to speak in the sheets {spoken!r} and {sheet.name!r}. Hide all but "
                "one, or put their rows in one sheet."
            )
        spoken = sheet.name
        check(sheet.least_rows - HEADER_ROWS, MAX_ROWS, "rows")
        body += islice(records, MAX_ROWS)
        check(len(body), MAX_ROWS, "rows")
        yield from _named(body, header, shape)
    if spoken is None and first_row and "text" not in shape.names(first_row):
        raise _no_text_column(", ".join(first_row), shape)


def _split_at_header(head: list[Record], shape: Shape) -> tuple[Record | None, list[Record]]:
    if shape.columns:
        return (1, list(shape.columns)), head
    for index, record in enumerate(head[:HEADER_ROWS]):
        if any(column_name(cell) in shape.header_marks for cell in record[1]):
            return record, head[index + 1 :]
    return None, []


def _no_text_column(first: str, shape: Shape) -> TableError:
    return TableError(
        f" has no column called {shape.text_name}. Its first row is {first[:80]!r}. Name the "
        "text's column with --text-column, or all of them with --columns if it has no header."
    )


def _column_names(header: Record, shape: Shape) -> list[str]:
    start, headings = header
    names = shape.names(headings)
    if twice := {name for name, times in Counter(names).items() if times > 1} - {"", SKIP}:
        raise line_error(start, f"the column {min(twice)} is there twice.")
    if "text" not in names:
        raise _no_text_column(", ".join(headings), shape)
    return names


def _named(records: Iterable[Record], header: Record, shape: Shape) -> Iterator[Row]:
    names, plain = _column_names(header, shape), list(map(column_name, header[1]))
    for line, cells in records:
        if any(map(str.strip, cells[len(names) :])):
            raise line_error(line, "more cells than columns. Quote any cell with the separator.")
        for name, cell in zip(names, cells, strict=False):
            if not name and cell.strip():
                raise line_error(line, "a cell is in a column that has no name.")
            if isinstance(cell, Uncomputed) and name != SKIP:
                remedy = "Open the file in a spreadsheet, and save it."
                raise line_error(line, f"its {name} is a formula with no result. {remedy}")
            if isinstance(cell, Unclear) and name in ("id", "text"):
                problem = f"its {name} is stored as {cell}, and shown in another form."
                raise line_error(line, f"{problem} Enter it as text.")
        pairs = zip(plain, cells, strict=False)
        given = [(n, cell) for n, cell in pairs if cell.strip() and n != column_name(SKIP)]
        if len(given) < 2 or any(name != column_name(cell) for name, cell in given):
            yield line, _row(names, map(str.strip, cells))  # and not a header that is repeated


def _row(names: Sequence[str], cells: Iterable[Any]) -> dict[str, Any]:
    row = {
        name: cell
        for name, cell in zip(names, cells, strict=False)
        if name != SKIP and cell is not None and (not isinstance(cell, str) or cell.strip())
    }
    if _CLIP_NAME in row:
        row["id"] = PurePosixPath(str(row.pop(_CLIP_NAME))).stem
    return row
