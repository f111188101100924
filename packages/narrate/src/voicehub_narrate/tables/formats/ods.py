"""OpenDocument's workbooks."""

import re
from collections.abc import Iterator
from itertools import groupby
from xml.etree.ElementTree import Element

from voicehub_narrate.documents.formats.archive import Archive
from voicehub_narrate.documents.numerals import raised
from voicehub_narrate.tables.formats.records import Record, check
from voicehub_narrate.tables.formats.sheets import MAX_CELLS, MAX_COLUMNS, Sheet, Uncomputed

_STORED = ("string-value", "value", "date-value", "time-value", "boolean-value")
#: The properties of text, by the name of their style.
_Looks = dict[str | None, dict[str, str]]


def ods_sheets(archive: Archive) -> Iterator[Sheet]:
    if "mimetype" in archive and b"spreadsheet" not in archive.unpack("mimetype"):
        raise ValueError("it is another kind of OpenDocument")
    hidden: set[str | None] = set()
    looks: _Looks = {}
    table = Element("table")

    def table_of(element: Element) -> Element:
        nonlocal table
        if element.tag == "table":
            table = element
        elif element.tag == "style" and element.find("*[@display='false']") is not None:
            hidden.add(element.get("name"))
        elif (look := element.find("text-properties")) is not None:
            looks[element.get("name")] = look.attrib
        return table

    elements = archive.records("content.xml", {"style", "table-row"}, openings={"table"})
    for sheet, group in groupby(elements, table_of):
        rows = (element for element in group if element.tag == "table-row")
        is_hidden = sheet.get("style-name") in hidden
        yield Sheet(sheet.get("name", ""), is_hidden, _records(rows, looks))


def _records(rows: Iterator[Element], looks: _Looks) -> Iterator[Record]:
    line = 1
    for row in rows:
        cells: list[str] = []
        column = 0
        for cell in row:
            count = _repeats(cell, "columns")
            if (len(cell) or cell.attrib) and (text := _cell(cell, looks)):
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


def _cell(cell: Element, looks: _Looks) -> str:
    lines = [_shown(child, looks) for child in cell if child.tag in ("p", "h", "list")]
    text = "\n".join(lines) or next(filter(None, map(cell.get, _STORED)), "")
    is_uncomputed = not lines and cell.get("formula") and not cell.get("value-type")
    return text or (Uncomputed("=") if is_uncomputed else "")


def _shown(element: Element, looks: _Looks) -> str:
    """A run of spaces, which is stored as its length, becomes one. Struck words are not said."""
    if element.tag in ("s", "tab", "line-break"):
        return " "
    look = looks.get(element.get("style-name"), {})
    if look.get("text-line-through-style", "none") != "none":
        return ""
    inner = "".join(_shown(child, looks) + (child.tail or "") for child in element)
    text = (element.text or "") + inner
    if re.match("super|[1-9]", look.get("text-position", "")):
        text = raised(text, "")
    return text + ("\n" if element.tag == "list-item" else "")
