"""Excel's workbooks."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from xml.etree.ElementTree import Element

from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format
from openpyxl.utils import column_index_from_string
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

from voicehub_narrate.documents.formats.archive import Archive
from voicehub_narrate.documents.numerals import raised
from voicehub_narrate.tables.formats.records import Record, check
from voicehub_narrate.tables.formats.sheets import MAX_COLUMNS, Sheet, Unclear, Uncomputed

#: Excel itself allows 65,490 formats of cell.
MAX_STYLES = 200_000
_ESCAPE = re.compile(r"_x(00[0-9A-Fa-f]{2})_")  # Excel writes a carriage return as _x000D_
_is_date = lru_cache(maxsize=1024)(is_date_format)


def xlsx_sheets(archive: Archive) -> Iterator[Sheet]:
    main = archive.main("xl/workbook.xml")
    links, book = archive.links(main), archive.xml(main)
    parts = {link.kind: link.member for link in links.values() if link.member in archive}
    listed = ((sheet, links[sheet.attrib["id"]]) for sheet in book.iterfind("sheets/sheet"))
    sheets = [(sheet, link) for sheet, link in listed if link.kind == "worksheet"]
    strings, styles = parts.get("sharedStrings", ""), parts.get("styles", "")
    archive.reserve([strings, styles, *(link.member for _, link in sheets)])
    is_1904 = any(one.get("date1904") in ("1", "true") for one in book.iterfind("workbookPr"))
    formats = _formats(archive, styles) if styles else []
    texts = [_text(item) for item in archive.records(strings, {"si"})] if strings else []
    is_stale = any(one.get("fullCalcOnLoad") in ("1", "true") for one in book.iterfind("calcPr"))
    cells = _Cells(texts, formats, is_1904, is_stale)
    for sheet, link in sheets:
        records = _records(archive.records(link.member, {"row"}), cells)
        is_hidden = sheet.get("state", "visible") != "visible"
        least_rows = _full_rows(archive.peek(link.member))
        yield Sheet(sheet.get("name", ""), is_hidden, records, least_rows)


def _full_rows(sheet: bytes) -> int:
    """Those whose last cell has a value."""
    stored, inline, empty = (
        sheet.count(end + b"</c></row>") for end in (b"</v>", b"</is>", b"<v></v>")
    )
    return stored + inline - empty


def _formats(archive: Archive, styles: str) -> list[str]:
    """The format of numbers in each style of cell."""
    codes = {str(number): code for number, code in BUILTIN_FORMATS.items()}
    numbers: list[str] = []
    section = ""
    sections = {"numFmts", "cellStyleXfs", "cellXfs", "dxfs"}
    for count, one in enumerate(archive.records(styles, {"numFmt", "xf"}, sections)):
        check(count, MAX_STYLES, "styles")
        if one.tag in sections:
            section = one.tag
        elif section == "numFmts":
            codes[one.get("numFmtId", "")] = one.get("formatCode", "")[:255]
        elif section == "cellXfs":
            numbers.append(one.get("numFmtId", "0"))
    return [codes.get(number, "unknown") for number in numbers]


def _text(item: Element) -> str:
    """Without the readings that Japanese text carries, or struck words."""
    text = ""
    for run in item:
        strike = run.find("rPr/strike")
        if run.tag != "rPh" and (strike is None or strike.get("val") in ("0", "false")):
            words = "".join(one.text or "" for one in run.iter("t"))
            is_raised = run.find("rPr/vertAlign[@val='superscript']") is not None
            text += raised(words, "") if is_raised else words
    return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), text) if "_x" in text else text


class _Cells:
    def __init__(
        self, strings: list[str], formats: list[str], is_1904: bool, is_stale: bool
    ) -> None:
        # XlsxWriter, which pandas uses, stores 0 for each formula and asks for them to be redone.
        self._no_results = (None, "", "0") if is_stale else (None, "")
        self._strings, self._formats = strings, formats or ["General"]
        self._epoch = MAC_EPOCH if is_1904 else WINDOWS_EPOCH

    def text(self, cell: Element) -> str:
        kind, value = cell.get("t", "n"), cell.findtext("v")
        if (inline := cell.find("is")) is not None:
            return _text(inline)
        if value in self._no_results and cell.find("f") is not None:
            return "" if (kind, value) == ("str", "") else Uncomputed("=")
        if not value:
            return ""
        if kind == "s":
            return self._strings[int(value)]
        if kind == "b":
            return "FALSE" if value in ("0", "false") else "TRUE"
        if kind == "n":
            return self._number(value, self._formats[int(cell.get("s") or 0)])
        return Unclear(value) if kind == "d" else value

    def _number(self, value: str, form: str) -> str:
        text = str(int(value)) if value.lstrip("-").isdigit() else f"{float(value):.15g}"
        if form.lower() in ("general", "@"):
            return text
        if text.isdigit() and not form.strip("0"):
            return text.zfill(len(form))
        if _is_date(form):
            with suppress(OverflowError, ValueError):
                return Unclear(from_excel(float(value), self._epoch))
        return Unclear(text)


def _records(rows: Iterator[Element], reader: _Cells) -> Iterator[Record]:
    line = 0
    for row in rows:
        line = int(float(row.get("r") or line + 1))
        cells: list[str] = []
        column = 0
        for cell in row.findall("c"):
            letters = cell.get("r", "").rstrip("0123456789")
            column = column_index_from_string(letters) if letters else column + 1
            check(column, MAX_COLUMNS, "columns")
            if len(cell) and (text := reader.text(cell)):
                cells += [""] * (column - len(cells))
                if cells[column - 1]:
                    raise ValueError(f"row {line} has two cells in column {letters}")
                cells[column - 1] = text
        yield line, cells
