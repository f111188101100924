"""Fonts that draw other characters than those that are stored: "m" in Symbol is "μ"."""

#: Where such a font's characters may also be stored.
_PRIVATE = 0xF000
#: What each box of a form or a list means. Word marks a chosen one with a cross.
BOXES = {"☐": "☐", "☑": "☑", "☒": "☑"}


def _from(start: int, characters: str) -> dict[int, str]:
    return dict(enumerate(characters, start))


_FONTS = {
    "symbol": {
        **_from(0x20, " !∀#∃%&∋()*+,−./0123456789:;<=>?"),
        **_from(0x40, "≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_"),
        **_from(0x60, "‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}~"),
        **_from(0xA0, "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…|—↵"),
        **_from(0xC0, "ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓"),
        **_from(0xE0, "◊⟨®©™∑"),
        **_from(0xF1, "⟩∫"),
    },
    # These fonts hold pictures. Only those that carry a value are listed.
    "wingdings": {
        **dict.fromkeys((0x6F, 0x70, 0x71, 0x72, 0xA8), "☐"),
        **_from(0x43, "👍👎"),
        **_from(0x80, "⓪①②③④⑤⑥⑦⑧⑨⑩⓪①②③④⑤⑥⑦⑧⑨⑩"),
        **_from(0xDF, "←→↑↓"),
        **_from(0xE7, "←→↑↓"),
        **_from(0xEF, "←→↑↓↔"),
        **_from(0xFB, "✗✓☒☑"),
        0x78: "☒",
        0xAB: "★",
    },
    "wingdings 2": {
        **_from(0x4F, "✗✓☒☑☒☒"),
        **_from(0x69, "⓪①②③④⑤⑥⑦⑧⑨⑩⓪①②③④⑤⑥⑦⑧⑨⑩"),
        0x2A: "☐",
        0xA3: "☐",
    },
    "wingdings 3": {**_from(0x21, "←→↑↓"), **_from(0x66, "←→↑↓")},
    "webdings": {0x61: "✓", 0x63: "☐", 0x72: "✗"},
}


def is_symbolic(font: str) -> bool:
    return font.lower() in _FONTS


def decode(text: str, font: str) -> str:
    """What the font draws, without its ornaments."""
    if (drawn := _FONTS.get(font.lower())) is None:
        return text

    def character(stored: str) -> str:
        code = ord(stored) - _PRIVATE if ord(stored) >> 8 == _PRIVATE >> 8 else ord(stored)
        return chr(code) if code > 0xFF or chr(code).isspace() else drawn.get(code, "")

    return "".join(map(character, text))


def inserted(digits: str, font: str, base: int = 16) -> str | None:
    """A character from Word's table of symbols; `None` if only its font knows what it is."""
    try:
        code = int(digits, base)
    except ValueError:
        return None
    if not 0x20 <= code < 0xD800 and not 0xE000 <= code <= 0x10FFFF:
        return None
    if is_symbolic(font):
        return decode(chr(code), font)
    is_private = 0xE000 <= code < 0xF900 or font.startswith(("WP ", "MT Extra"))
    return None if is_private else chr(code)
