"""Tables, as spreadsheets and scripts save them."""

import csv
import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from voicehub import InvalidInputError
from voicehub_narrate.reading.files import MIB, read_text

MAX_BYTES = 64 * MIB
MAX_ROWS = 200_000
#: The header is among this many first rows.
_HEADER_ROWS = 30
_SEPARATORS = ",;\t|"
# A table of one column has none, and its commas are the text's own.
_NO_SEPARATOR = "\x1f"

#: The line that a row starts on, and its cells that are not blank, by column.
Row = tuple[int, dict[str, Any]]


def column_name(heading: str) -> str:
    return re.sub(r"[\s-]+", "_", heading.strip().lower())


def read_rows(path: Path, encoding: str | None) -> list[Row]:
    text = read_text(path, MAX_BYTES, encoding)
    is_json = path.suffix.lower() in (".jsonl", ".ndjson", ".json") or re.match(r'\s*\{\s*"', text)
    try:
        rows = list(islice((_json_rows if is_json else _csv_rows)(text), MAX_ROWS + 1))
    except InvalidInputError as error:
        raise InvalidInputError(f"{path}{error}") from None
    if len(rows) > MAX_ROWS:
        raise InvalidInputError(f"{path} has more than {MAX_ROWS:,} rows. Split it.")
    if not rows:
        raise InvalidInputError(f"{path} has no rows to speak.")
    return rows


def _error(line: int, problem: str) -> InvalidInputError:
    return InvalidInputError(f", line {line}: {problem}")


def _is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _json_rows(text: str) -> Iterator[Row]:
    for line, source in enumerate(io.StringIO(text, newline=None), 1):
        if not source.strip():
            continue
        try:
            value = json.loads(source)
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", "it is nested too deep, or a number is too long")
            raise _error(line, f"not JSON ({reason}). Write one object on each line.") from None
        if not isinstance(value, dict):
            raise _error(line, 'write one object on each line, as {"text": "Hello."}.')
        cells = {column_name(name): cell for name, cell in value.items()}
        if len(cells) < len(value):
            raise _error(line, "two keys differ only in case.")
        yield line, {name: cell for name, cell in cells.items() if not _is_blank(cell)}


def _records(text: str, separator: str, *, quoted: bool) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    line = 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        remedy = "" if "limit" in str(error) else ' Quote the whole cell, and write each " as "".'
        raise _error(line, f"not valid CSV ({error}).{remedy}") from None


def _find_header(text: str) -> tuple[str, int, list[str]]:
    """The separator, and the line and names of the first row that has a column called text."""
    found = []
    for line, source in enumerate(islice(io.StringIO(text, newline=None), _HEADER_ROWS), 1):
        for separator in _SEPARATORS:
            with suppress(InvalidInputError):
                for _, cells in _records(source, separator, quoted=True):
                    if "text" in (names := [column_name(cell) for cell in cells]):
                        found.append((separator if len(names) > 1 else _NO_SEPARATOR, line, names))
        if found:
            return max(found, key=lambda header: len(header[2]))
    first = text.strip().partition("\n")[0].strip()[:80]
    raise InvalidInputError(f" has no column called text. Its first row is {first!r}.")


def _csv_rows(text: str) -> Iterator[Row]:
    separator, start, names = _find_header(text)
    if twice := [name for name in set(names) if name and names.count(name) > 1]:
        raise _error(start, f"the column {min(twice)} is there twice.")
    # Blank lines stand in for what is above, so that line numbers stay true.
    body = "\n" * start + "".join(islice(io.StringIO(text, newline=""), start, None))
    quoted = separator not in ("\t", _NO_SEPARATOR) or _quotes_cells(body, separator)
    for line, cells in _records(body, separator, quoted=quoted):
        if any(map(str.strip, cells[len(names) :])):
            problem = f"more cells than columns. Quote any cell that holds {separator!r}."
            raise _error(line, problem)
        row = {name: cell.strip() for name, cell in zip(names, cells, strict=False) if cell.strip()}
        if "" in row:
            raise _error(line, "a cell is in a column that has no name.")
        if any(name != column_name(cell) for name, cell in row.items()) or len(row) == 1:
            yield line, row  # and not a header that is repeated


def _quotes_cells(body: str, separator: str) -> bool:
    """Spreadsheets quote cells between tabs too. In a script's TSV, quotes are the text's own."""
    try:
        records = _records(body, separator, quoted=True)
        return not any("\t" in cell and "\n" in cell for _, cells in records for cell in cells)
    except InvalidInputError:
        return False
