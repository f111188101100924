"""What each glyph of a page stands for, and where it is."""

import math
import re
import sys
from ctypes import c_double, c_size_t, create_string_buffer
from typing import Any, NamedTuple

from pypdfium2 import raw  # type: ignore[import-untyped]

from voicehub_narrate.documents.formats.pdf.lines import UNNAMED

#: Stands for a hyphen at the end of a line, after which PDFium gives no line break.
LAST_HYPHEN = "\x02"
_NO_NAME = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]")
_LATIN = re.compile("[ -~°±µÀ-þ]")
_ORNAMENTS = re.compile(r"dings|dingbat|ornament|awesome|icon", re.IGNORECASE)
#: Glyphs that common programs leave unnamed, by font and code. The empty ones are the
#: hook and the ring with which TeX builds ↩ and ©.
_KNOWN = {
    "CMEX": dict(zip(b"\0\1\x10\x11\x12\x13 !PXQYRZ", "()()()()∑∑∏∏∫∫", strict=True)),
    "CMMI": {0x2C: "", 0x2D: ""},
    "CMSY": {0x0D: "", 0x30: "′"},
    "Wingdings": {0xFB: "✗", 0xFC: "✓", 0xFD: "☒", 0xFE: "☑"},
    "Symbol": {0xB7: "•"},
}
#: Adobe's small capitals and old-style figures are at this distance from ASCII.
_EXPERT = 0xF700
_ACCENTS = dict(zip("`´ˆ˜¨˚ˇ¸", "\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", strict=True))


class Place(NamedTuple):
    """In points along and across a glyph's own baseline, which is turned by `turn` radians."""

    x: float
    y: float
    size: float
    turn: float

    def span(self, box: tuple[float, ...]) -> tuple[float, float]:
        """How low and how high a box of the page reaches, across this baseline."""
        cos, sin = math.cos(self.turn), math.sin(self.turn)
        heights = [y * cos - x * sin for x in box[::2] for y in box[1::2]]
        return min(heights), max(heights)

    def end(self, box: tuple[float, ...]) -> float:
        """How far a box of the page reaches along this baseline."""
        return self._replace(turn=self.turn - math.pi / 2).span(box)[1]


def origin_of(text: Any, index: int) -> tuple[float, float]:
    x, y = c_double(), c_double()
    raw.FPDFText_GetCharOrigin(text.raw, index, x, y)
    return x.value, y.value


def place_of(text: Any, index: int) -> Place:
    (x, y), matrix = origin_of(text, index), raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(text.raw, index, matrix)
    size = abs(raw.FPDFText_GetFontSize(text.raw, index)) * math.hypot(matrix.c, matrix.d)
    turn = math.atan2(matrix.b, matrix.a)
    cos, sin = math.cos(turn), math.sin(turn)
    return Place(x * cos + y * sin, y * cos - x * sin, size or 1, turn)


def font_of(text: Any, index: int) -> str:
    raw.FPDFText_GetFontInfo(text.raw, index, buffer := create_string_buffer(256), 256, None)
    return buffer.value.decode("latin-1")


def characters_of(text: Any) -> list[str]:
    """One string for each of PDFium's indexes."""
    characters = []
    for index in range(text.count_chars()):
        code = raw.FPDFText_GetUnicode(text.raw, index)
        character = chr(code) if code <= sys.maxunicode else UNNAMED
        # For a glyph with no name, PDFium gives its number in the font, which may look like text.
        if raw.FPDFText_HasUnicodeMapError(text.raw, index) or _NO_NAME.match(character):
            character = _name(text, index, code)
        characters.append(character)
    _name_bullets(text, characters)
    _place_accents(text, characters)
    return characters


def _name(text: Any, index: int, code: int) -> str:
    if raw.FPDFText_IsHyphen(text.raw, index):
        return LAST_HYPHEN
    font = font_of(text, index)
    for family, names in _KNOWN.items():
        if family in font and code % 256 in names:
            return names[code % 256]
    if _ORNAMENTS.search(font):
        return "•"
    if 0x20 < code - _EXPERT < 0x7F:
        return chr(code - _EXPERT)
    is_latin = code < 256 and _LATIN.match(chr(code))
    return chr(code) if is_latin and _is_drawn(text, index) else UNNAMED


def _is_drawn(text: Any, index: int) -> bool:
    """Whether its font is of Type 3, as in charts and old TeX, whose numbers are Latin-1's."""
    font = raw.FPDFTextObj_GetFont(raw.FPDFText_GetTextObject(text.raw, index))
    raw.FPDFFont_GetFontData(font, None, 0, length := c_size_t())
    return not length.value


def _name_bullets(text: Any, characters: list[str]) -> None:
    """A page's only unnamed glyph is a bullet, if it does nothing but open items."""
    uses = [index for index, character in enumerate(characters) if character == UNNAMED]
    item = re.compile(rf"\n?{UNNAMED} " + ("[A-Z]" if len(uses) == 1 else r"\S"))
    is_one = len({raw.FPDFText_GetUnicode(text.raw, index) for index in uses}) == 1
    if is_one and all(item.match("".join(characters[max(at - 1, 0) : at + 3])) for at in uses):
        for index in uses:
            characters[index] = "•"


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
        characters[index] = " " if gap > 0.15 * place_of(text, end).size else ""
