"""Gathers the glyphs of a page into lines."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from ctypes import c_ulong
from itertools import groupby, pairwise
from typing import Any

from pypdfium2 import raw  # type: ignore[import-untyped]

from voicehub_narrate.documents.formats.pdf.glyphs import (
    LAST_HYPHEN,
    characters_of,
    font_of,
    origin_of,
    place_of,
)
from voicehub_narrate.documents.formats.pdf.lines import INITIAL, Line
from voicehub_narrate.documents.numerals import LEVEL, LOWERED, RAISED

_SPELLED = str.maketrans(
    {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st"}
    | {"\r": "", "\n": "", LAST_HYPHEN: "-"}
)
_FIGURES = frozenset("0123456789+-−")
#: A raised letter after a figure, unless it makes an ordinal: 1st, 2e, 3o.
_POWER = re.compile(r"[b-df-np-z](?![a-z])")
_DECIMAL_POWER = re.compile(r"(?<=\d)⁻?[⁰¹²³⁴-⁹]+\.[⁰¹²³⁴-⁹]+")
#: Raised figures over a fraction's slash, or over lowered ones that are not a letter's.
_FRACTION = re.compile(
    r"(?<![⁰¹²³⁴-⁹])(?:([⁰¹²³⁴-⁹]+) ?(?:⁄ ?([\d₀-₉]+)|/ ?([₀-₉]+))"
    r"|(?<![^\W\d])([⁰¹²³⁴-⁹]+) ?([₀-₉]+))"
)


class Page:
    def __init__(self, page: Any, text: Any, number: int) -> None:
        self.number = number
        self.text = text
        self.characters = characters_of(self.text)
        #: The text before any rule of layout.
        self.source = _joined([" " if one == "\n" else one for one in self.characters])
        self._box = page.get_bbox()
        #: The indexes of each line's characters, without the spaces.
        self.spans = list(self._spans())
        for span in self.spans:
            self._shift_figures(span)

    def lines(self) -> list[Line]:
        """PDFium sorts turned lines that start level from left to right, which may be upwards."""
        runs = groupby(map(self._line, self.spans), lambda x: x.turn and (x.turn, round(x.left)))
        return [line for turn, run in runs for line in sorted(run, key=lambda x: turn and -x.y)]

    def _spans(self) -> Iterator[list[int]]:
        """PDFium breaks a line at a raised mark too, and not after a drop capital."""
        span: list[int] = []
        gap, size, y = "", 0.0, 0.0
        for index, character in enumerate(self.characters):
            if not character.strip():
                gap += character
                continue
            if span and (len(span) < 3 or (gap and not self._is_a_space(gap, index, size))):
                last, this = place_of(self.text, span[-1]), place_of(self.text, index)
                size, y = max(size, last.size, this.size), y if size else last.y
                is_initial = len(span) < 3 and last.size > INITIAL * this.size
                if (
                    (is_initial and character.isalpha())
                    or min(abs(last.y - this.y), abs(y - this.y)) > 0.6 * size
                    or abs(last.turn - this.turn) % math.pi > 0.5
                    or ("\n" in gap and this.x < last.x - size)
                ):
                    yield span
                    span, size = [], 0
                elif gap:
                    width = this.x - last.end(self.text.get_charbox(span[-1], loose=True))
                    if width > 0.15 * size and index - 1 > span[-1]:
                        self.characters[index - 1] = "\t" if width > 1.2 * size else " "
            span.append(index)
            gap = "\n" if character == LAST_HYPHEN else ""
        if span:
            yield span

    def _is_a_space(self, gap: str, index: int, size: float) -> bool:
        """A quick test that settles most gaps."""
        ends = (origin_of(self.text, at) for at in (index - 2, index))
        return gap == " " and math.dist(*ends) < 1.5 * size

    def _shift_figures(self, span: list[int]) -> None:
        """Figures above or below their neighbour's baseline are written so: 10³ is not 103."""
        characters = self.characters
        base = next((index for index in span[:5] if characters[index] not in _FIGURES), span[0])
        for before, index in pairwise([base, *span]):
            character = characters[index]
            if character in _FIGURES:
                if table := self._shift(index, before, base):
                    characters[index] = character.translate(table)
                    continue
            elif character in ".," and before != base:  # as in 10².⁵
                continue
            elif (
                characters[before].isdecimal()
                and _POWER.match("".join(characters[index : index + 2]))
                and self._shift(index, before, base) is RAISED
            ):
                characters[index] = f"^{character}"
            base = index

    def _shift(self, index: int, before: int, base: int) -> dict[int, int] | None:
        """`base` is the nearest character that is not raised or lowered."""
        this, other = place_of(self.text, index), place_of(self.text, base)
        reach = other.size * (1.3 if base < index else 4)
        if abs(this.x - place_of(self.text, before).x) > reach:
            return None
        rise = this.y - other.y
        if self.characters[index].isdecimal():  # a font's superior figure has only its ink raised
            rise = max(rise, this.span(self.text.get_charbox(index))[0] - other.y)
        if this.size < 1.05 * other.size and rise > 0.25 * other.size:
            return RAISED
        is_low = rise < -0.1 * other.size or self.characters[base] == "/"
        return LOWERED if is_low and this.size < 0.85 * other.size else None

    def _line(self, span: list[int]) -> Line:
        places = [place_of(self.text, index) for index in span[:: max(len(span) // 5, 1)]]
        size = Counter(round(place.size, 1) for place in places).most_common(1)[0][0] or 1
        usual = next((place for place in places if round(place.size, 1) == size), places[0])
        last_font = font_of(self.text, span[-1])
        foot, head = usual.span(self._box)
        text = _FRACTION.sub(_fraction, _joined(self.characters[span[0] : span[-1] + 1]))
        return Line(
            _DECIMAL_POWER.sub(lambda found: f"^{found[0].translate(LEVEL)}", text),
            self.number,
            left=places[0].x,
            right=place_of(self.text, span[-1]).x + size / 2,
            y=usual.y,
            size=size,
            turn=round(math.degrees(usual.turn) / 10) * 10 % 360,
            foot=foot,
            head=head,
            is_furniture=self._is_furniture(span[0]) and self._is_furniture(span[-1]),
            font=font if (font := font_of(self.text, span[0])) == last_font else "",
        )

    def _is_furniture(self, index: int) -> bool:
        """Programs call much an artifact. Only a header, a footer or the like has a subtype."""
        piece = raw.FPDFText_GetTextObject(self.text.raw, index)
        for at in range(raw.FPDFPageObj_CountMarks(piece)):
            mark = raw.FPDFPageObj_GetMark(piece, at)
            raw.FPDFPageObjMark_GetName(mark, name := (raw.FPDF_WCHAR * 9)(), 18, c_ulong())
            is_artifact = bytes(name).decode("utf-16-le", "replace") == "Artifact\0"
            if is_artifact and raw.FPDFPageObjMark_GetParamValueType(mark, b"Subtype"):
                return True
        return False


def _joined(characters: list[str]) -> str:
    # PDFium gives UTF-16's halves of a character one by one.
    text = "".join(characters).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    cells = (" ".join(cell.split()) for cell in text.translate(_SPELLED).split("\t"))
    return unicodedata.normalize("NFC", "\t".join(filter(None, cells)))


def _fraction(found: re.Match[str]) -> str:
    """With a space after a whole number, so that 2¼ is not 21⁄4."""
    is_mixed = found.string[found.start() - 1 : found.start()].isdecimal()
    return (" " if is_mixed else "") + "⁄".join(filter(None, found.groups())).translate(LEVEL)
