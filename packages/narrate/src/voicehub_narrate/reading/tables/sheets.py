"""Workbooks: xlsx through openpyxl, and ods through odfdo."""

from __future__ import annotations

import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from voicehub import InvalidInputError
from voicehub_narrate.reading.files import MIB
from voicehub_narrate.reading.tables.records import Record

if TYPE_CHECKING:
    from odfdo import Element

MAX_UNPACKED = 64 * MIB
#: In all of the sheets, with repeats written out. A blank row counts as one cell.
MAX_CELLS = 4_000_000


class Unclear(str):
    """A cell's value, where a spreadsheet shows something else: a date, 50% or $12.50."""


class Uncomputed(str):
    """A formula whose result the file does not hold."""


def read_sheets(path: Path) -> dict[str, list[Record]]:
    """The records of each sheet, by its name."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED:
                raise _too_large(f"{MAX_UNPACKED // MIB} MiB when unpacked")
            is_ods = "content.xml" in archive.namelist()
        return _read_ods(path) if is_ods else _read_xlsx(path)
    except InvalidInputError:
        raise
    except Exception as error:  # the libraries raise every kind for a damaged file
        raise InvalidInputError(
            f" is not an xlsx or ods workbook, or is damaged ({str(error)[:100]}). Save it as CSV."
        ) from None


def _too_large(limit: str) -> InvalidInputError:
    return InvalidInputError(f" is larger than the limit of {limit}. Split it.")


class _Budget:
    """A few bytes of a workbook can stand for any number of cells."""

    def __init__(self) -> None:
        self._cells, self._characters = MAX_CELLS, MAX_UNPACKED

    def spend(self, cells: int, characters: int = 0) -> None:
        self._cells, self._characters = self._cells - cells, self._characters - characters
        if self._cells < 0:
            raise _too_large(f"{MAX_CELLS:,} cells")
        if self._characters < 0:
            raise _too_large(f"{MAX_UNPACKED:,} characters")


def _read_xlsx(path: Path) -> dict[str, list[Record]]:
    sheets = _xlsx_sheets(path, results=False)
    formulas = [
        (name, line, cells, column)
        for name, records in sheets.items()
        for line, cells in records
        for column, cell in enumerate(cells)
        if isinstance(cell, Uncomputed)
    ]
    # openpyxl gives formulas or results. With results alone, one never computed would look blank.
    results = _xlsx_sheets(path, results=True) if formulas else {}
    computed = {(name, line): row for name, records in results.items() for line, row in records}
    for name, line, cells, column in formulas:
        row = computed.get((name, line), [])
        if column < len(row) and row[column]:
            cells[column] = row[column]
    return {
        name: [(line, cells) for line, cells in records if any(map(str.strip, cells))]
        for name, records in sheets.items()
    }


def _xlsx_sheets(path: Path, *, results: bool) -> dict[str, list[Record]]:
    from openpyxl import load_workbook

    sheets: dict[str, list[Record]] = {}
    budget = _Budget()
    with (
        path.open("rb") as file,  # given a path, openpyxl would judge by its suffix
        warnings.catch_warnings(action="ignore", category=UserWarning),  # about styles
        closing(load_workbook(file, read_only=True, data_only=results, keep_links=False)) as book,
    ):
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # type: ignore[union-attr, unused-ignore]  # may be wrong
            sheets[sheet.title] = records = []
            for line, row in enumerate(sheet.iter_rows(), 1):
                cells = list(map(_xlsx_text, row))
                budget.spend(len(cells) or 1, sum(map(len, cells)))
                if any(cells):
                    records.append((line, cells))
    return sheets


def _xlsx_text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return " " if cell.data_type == "str" else ""  # a formula whose result is empty text
    if cell.data_type == "f":
        return Uncomputed("=")
    if isinstance(value, str):  # Excel writes a carriage return as _x000D_
        return re.sub(r"_x(00[01][0-9A-F])_", lambda code: chr(int(code[1], 16)), value)
    if isinstance(value, bool):
        return str(value).upper()
    text = f"{value:.15g}" if isinstance(value, float) else str(value)
    if cell.data_type == "n" and cell.number_format in ("General", "@"):
        return text
    if text.isdigit() and not cell.number_format.strip("0"):
        return text.zfill(len(cell.number_format))
    return Unclear(text)


def _read_ods(path: Path) -> dict[str, list[Record]]:
    from odfdo import Document

    document, budget = Document(path), _Budget()
    if document.get_type() != "spreadsheet":
        raise ValueError(f"it is of the kind {document.get_type()}")
    # The library's own rows and cells write out every repeat, which is a million blank rows.
    return {
        str(table.get_attribute("table:name")): list(_ods_records(table, budget))
        for table in document.body.get_elements("table:table")
    }


def _ods_records(table: Element, budget: _Budget) -> Iterator[Record]:
    line = 1
    for row in table.get_elements("descendant::table:table-row"):
        cells: list[str] = []
        column = 0
        for cell in row.children:
            count = _repeats(cell, "columns")
            shown = "\n".join(map(_ods_text, cell.get_elements("text:p")))
            stored = (cell.get_attribute_string(f"office:{n}") for n in ("string-value", "value"))
            if text := shown or next(filter(None, stored), ""):
                budget.spend(column - len(cells) + count)
                cells += [""] * (column - len(cells)) + [text] * count
            column += count
        count = _repeats(row, "rows")
        if any(map(str.strip, cells)):
            budget.spend(len(cells) * (count - 1), sum(map(len, cells)) * count)
            yield from ((number, cells) for number in range(line, line + count))
        line += count


def _repeats(element: Element, what: str) -> int:
    return max(1, int(element.get_attribute(f"table:number-{what}-repeated") or 1))


def _ods_text(element: Element) -> str:
    """The text as it is shown. A run of spaces, which is stored as its length, becomes one."""
    if element.tag in ("text:s", "text:tab", "text:line-break"):
        return " "
    children: Iterable[Element] = element.children
    return element.text + "".join(_ods_text(child) + (child.tail or "") for child in children)
