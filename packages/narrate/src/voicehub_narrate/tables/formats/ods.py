"""OpenDocument's workbooks."""

from collections.abc import Iterator
from itertools import groupby
from xml.etree.ElementTree import Element

from voicehub_narrate.documents.formats.archive import Archive
from voicehub_narrate.tables.formats.records import Record, check
from voicehub_narrate.tables.formats.sheets import MAX_CELLS, MAX_COLUMNS, Sheet, Uncomputed

_STORED = ("string-value", "value", "date-value", "time-value", "boolean-value")


def ods_sheets(archive: Archive) -> Iterator[Sheet]:
    if "mimetype" in archive and b"spreadsheet" not in archive.unpack("mimetype"):
        raise ValueError("it is another kind of OpenDocument")
    hidden: set[str | None] = set()
    table = Element("table")

    def table_of(element: Element) -> Element:
        nonlocal table
        if element.tag == "table":
            table = element
        elif element.tag == "style" and element.find("*[@display='false']") is not None:
            hidden.add(element.get("name"))
        return table

    elements = archive.records("content.xml", {"style", "table-row"}, openings={"table"})
    for sheet, group in groupby(elements, table_of):
        rows = (element for element in group if element.tag == "table-row")
        yield Sheet(sheet.get("name", ""), sheet.get("style-name") in hidden, _records(rows))


def _records(rows: Iterator[Element]) -> Iterator[Record]:
    line = 1
    for row in rows:
        cells: list[str] = []
        column = 0
        for cell in row:
            count = _repeats(cell, "columns")
            if (len(cell) or cell.attrib) and (text := _cell(cell)):
                check(column + count, MAX_COLUMNS, "columns")
                cells += [""] * (column - len(cells)) + [text] * count
            column += count
        count = _repeats(row, "rows")
        copies = count if any(map(str.strip, cells)) else 1
        check(len(cells) * copies, MAX_CELLS, "cells")
        yield from ((number, cells) for number in range(line, line + copies))
        line += count


def _repeats(element: Element, what: str) -> int:
    return max(1, int(element.get(f"number-{what}-repeated") or 1))


def _cell(cell: Element) -> str:
    lines = [_shown(child) for child in cell if child.tag in ("p", "h", "list")]
    text = "\n".join(lines) or next(filter(None, map(cell.get, _STORED)), "")
    is_uncomputed = not lines and cell.get("formula") and not cell.get("value-type")
    return text or (Uncomputed("=") if is_uncomputed else "")


def _shown(element: Element) -> str:
    """A run of spaces, which is stored as its length, becomes one."""
    if element.tag in ("s", "tab", "line-break"):
        return " "
    inner = "".join(_shown(child) + (child.tail or "") for child in element)
    return (element.text or "") + inner + ("\n" if element.tag == "list-item" else "")
