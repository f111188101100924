"""A program that prints a PDF's lines, outline and credits as JSON.

PDFium has no limit on what a file unpacks to, and is not safe in threads, so it runs apart.
"""

import base64
import json
import math
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from ctypes import c_double
from itertools import islice
from typing import Any, NamedTuple

import pypdfium2 as pdfium  # type: ignore[import-untyped]
from pypdfium2 import raw

MAX_PAGES = 10_000
MAX_CHARACTERS = 8 * 2**20
MAX_MEMORY = 2**30
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
#: PDFium puts these for a hyphen at the end of a line, and then no line break.
_HYPHENS = ("\x02", "\ufffe")
_ACCENTS = dict(zip("`´ˆ˜¨˚ˇ¸", "\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", strict=True))


class _Place(NamedTuple):
    """Of a character, in points along and across its own baseline."""

    x: float
    y: float
    size: float


def _place(text: Any, index: int) -> _Place:
    x, y, matrix = c_double(), c_double(), raw.FS_MATRIX()
    raw.FPDFText_GetCharOrigin(text, index, x, y)
    raw.FPDFText_GetMatrix(text, index, matrix)
    length = math.hypot(matrix.a, matrix.b) or 1
    cos, sin = matrix.a / length, matrix.b / length
    size = abs(raw.FPDFText_GetFontSize(text, index)) * math.hypot(matrix.c, matrix.d)
    return _Place(x.value * cos + y.value * sin, y.value * cos - x.value * sin, size or 1)


def _place_accents(text: Any, characters: list[str]) -> None:
    """TeX sets an accent over its letter, and PDFium then gives it some letters later."""
    for index in [at for at, character in enumerate(characters) if character in _ACCENTS]:
        left, bottom, right, top = text.get_charbox(index)
        for at in range(max(index - 80, 0), min(index + 3, len(characters))):
            if characters[at].isalpha() and characters[at] not in _ACCENTS:
                box = text.get_charbox(at)
                reach = (box[3] - box[1]) / 2
                is_near = bottom < box[3] + reach and top > box[1] - reach
                if is_near and box[0] < (left + right) / 2 < box[2]:
                    characters[at] = characters[at].replace("ı", "i") + _ACCENTS[characters[index]]
                    _close_up(text, characters, index)
                    break


def _close_up(text: Any, characters: list[str], index: int) -> None:
    """Take a character out, with the spaces that PDFium has put around it."""
    start, end = index, index + 1
    while start and characters[start - 1] in (" ", ""):
        start -= 1
    while end < len(characters) and characters[end] == " ":
        end += 1
    characters[start:end] = [""] * (end - start)
    if start and end < len(characters):
        gap = text.get_charbox(end, loose=True)[0] - text.get_charbox(start - 1, loose=True)[2]
        characters[index] = " " if gap > 0.15 * _place(text, end).size else ""


def _spans(text: Any, characters: list[str]) -> Iterator[list[int]]:
    """The indexes of each line's characters. PDFium also breaks a line at a raised mark."""
    line: list[int] = []
    broken = False
    for index, character in enumerate(characters):
        if character in ("\r", "\n"):
            broken = True
        elif character.strip():
            if broken and line:
                last, this = _place(text, line[-1]), _place(text, index)
                size = max(last.size, this.size)
                if abs(last.y - this.y) > 0.6 * size or this.x < last.x - size:
                    yield line
                    line = []
            line.append(index)
            broken = character in _HYPHENS
    if line:
        yield line


def _line(text: Any, characters: list[str], indexes: list[int]) -> list[Any]:
    """Its text, left and right ends, baseline and size."""
    places = [_place(text, index) for index in indexes[:: max(len(indexes) // 5, 1)]]
    size = Counter(round(place.size, 1) for place in places).most_common(1)[0][0] or 1
    y = next((place.y for place in places if round(place.size, 1) == size), places[0].y)
    for index in indexes:
        if characters[index].isdecimal():
            place = _place(text, index)
            if place.size < 0.9 * size and place.y > y + 0.2 * size:
                characters[index] = characters[index].translate(_RAISED)
    words = "".join(characters[indexes[0] : indexes[-1] + 1])
    # PDFium gives UTF-16's halves of a character one by one.
    words = words.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    for mark, meaning in {"\r": "", "\n": "", **dict.fromkeys(_HYPHENS, "-")}.items():
        words = words.replace(mark, meaning)
    right = _place(text, indexes[-1]).x + size / 2
    return [unicodedata.normalize("NFC", " ".join(words.split())), places[0].x, right, y, size]


def _outline(pdf: Any) -> Iterator[list[Any]]:
    """Each entry's depth, title, page and height on it."""
    for entry in islice(pdf.get_toc(), MAX_PAGES):
        if (target := entry.get_dest()) and (page := target.get_index()) is not None:
            mode, view = target.get_view()
            at = {raw.PDFDEST_VIEW_XYZ: 1, raw.PDFDEST_VIEW_FITH: 0}.get(mode, len(view))
            yield [entry.level + 1, entry.get_title(), page, view[at] if at < len(view) else 0]


def _cover(page: Any) -> bytes:
    """A JPEG that fills most of the first page."""
    for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
        left, bottom, right, top = image.get_bounds()
        is_large = 2 * (right - left) * (top - bottom) > page.get_width() * page.get_height()
        if is_large and image.get_filters() == ["DCTDecode"]:
            return bytes(image.get_data())
    return b""


def _extract(path: str) -> dict[str, Any]:
    pdf = pdfium.PdfDocument(path)
    if len(pdf) > MAX_PAGES:
        sys.exit(f"it has more than {MAX_PAGES:,} pages. Split it")
    pages, pictures, left = [], [], MAX_CHARACTERS
    for number, page in enumerate(pdf, 1):
        text = page.get_textpage()
        if (left := left - text.count_chars()) < 0:
            sys.exit(f"it has more than {MAX_CHARACTERS // 2**20} MiB of text. Split it")
        codes = (raw.FPDFText_GetUnicode(text.raw, index) for index in range(text.count_chars()))
        characters = [chr(code) if 0 < code <= sys.maxunicode else "\ufffd" for code in codes]
        _place_accents(text, characters)
        pages.append([_line(text.raw, characters, span) for span in _spans(text.raw, characters)])
        if len(pages[-1]) < 3 and any(
            one.type != raw.FPDF_PAGEOBJ_TEXT for one in page.get_objects()
        ):
            pictures.append(number)
        page.close()
    raw.FPDFCatalog_GetLanguage(pdf.raw, (language := (raw.FPDF_WCHAR * 64)()), 128)
    return {
        "pages": pages,
        "pictures": pictures,
        "outline": list(_outline(pdf)),
        "credits": pdf.get_metadata_dict(),
        "language": bytes(language).decode("utf-16-le", "replace").rstrip("\0"),
        "cover": base64.b64encode(_cover(pdf[0])).decode(),
    }


if __name__ == "__main__":
    if sys.platform == "linux":  # no other system enforces it
        import resource

        with suppress(ValueError):  # the limit is lower already
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    try:
        json.dump(_extract(sys.argv[1]), sys.stdout)
    except pdfium.PdfiumError as error:
        locked = "password" in str(error).lower() or "security" in str(error).lower()
        sys.exit("it has a password or DRM. Use a copy without" if locked else "it is damaged")
