"""Tells a picture of a page of text from a cover or an illustration."""

from collections.abc import Iterator
from itertools import groupby
from statistics import median_low
from typing import Any, NamedTuple

from pypdfium2 import raw  # type: ignore[import-untyped]

#: The share of a page that a scan of it covers.
FILLED = 0.8
#: In pixels: the page's longer side, the strips that are looked at, and a line of print's height.
_SIDE, _STRIP, _PRINT = 1200, 150, range(4, 30)
#: In lines of print.
_FEW, _MANY = 3, 8
#: A file with more pages than this is likely to have a cover.
_BOOK = 10


class Picture(NamedTuple):
    """What a page shows besides its own text."""

    #: How much of it images cover.
    share: float
    #: Whether most of it is of one tone, as paper is.
    is_paper: bool
    #: How many lines of print it seems to hold.
    lines: int

    def is_scan(self, number: int, count: int, has_text: bool, has_ocr: bool) -> bool:
        """Of page `number` of `count`. With `has_ocr`, the book's text lies over pictures."""
        is_full = self.share > FILLED
        if has_text:
            return not has_ocr and self.share > 1 / 3 and self.lines >= (_FEW if is_full else _MANY)
        if not self.is_paper:  # a painting's strokes can pass for a line or two
            return self.lines >= _MANY
        if number == 1:  # a cover has words too
            return self.lines >= (_MANY if count > _BOOK else _FEW)
        return self.lines > 0 or (is_full and not has_ocr)


def share_of(page: Any) -> float:
    """How much of a page its images cover. A scanner may cut one into strips."""
    area = 0.0
    for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
        box, form = image.get_bounds(), image.container
        while form:
            box, form = form.get_matrix().on_rect(*box), form.container
        area += (box[2] - box[0]) * (box[3] - box[1])
    return float(area / (page.get_width() * page.get_height()))


def picture_of(page: Any) -> Picture | None:
    """None for a page that has only text. The page's text is made invisible."""
    pieces = list(page.get_objects())
    if all(piece.type == raw.FPDF_PAGEOBJ_TEXT for piece in pieces):
        return None
    for piece in pieces:
        raw.FPDFTextObj_SetTextRenderMode(piece, raw.FPDF_TEXTRENDERMODE_INVISIBLE)
    bitmap = page.render(_SIDE / max(page.get_size()), grayscale=True, may_draw_forms=False)
    pixels, stride = bytes(bitmap.buffer), bitmap.stride
    paper = median_low(pixels[::97])
    ink = pixels.translate(bytes(abs(tone - paper) > 48 for tone in range(256)))
    rows = [ink[at : at + bitmap.width] for at in range(0, len(ink), stride)]
    columns = [ink[at::stride] for at in range(bitmap.width)]
    lines = max(*_lines_of_print(rows), *_lines_of_print(columns))
    return Picture(share_of(page), ink.count(1) < 0.3 * len(ink), lines)


def _lines_of_print(rows: list[bytes]) -> Iterator[int]:
    """In each strip, the bands of many strokes that have bare paper above or below them.

    The strips are narrow, so that the lines of a crooked scan stay apart.
    """
    for left in range(0, len(rows[0]), _STRIP // 2):
        strokes = (row.count(b"\0\1", left, left + _STRIP) for row in rows)
        bands = (list(band) for has_ink, band in groupby(strokes, lambda n: n > 2) if has_ink)
        yield sum(len(band) in _PRINT and max(band) >= 10 for band in bands)
