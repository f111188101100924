"""Where a formula in TeX stands in prose, which also has prices and escaped brackets."""

from collections.abc import Iterator

import regex

from voicehub_text.maths.tex import MAX_TEX

_NO_WORD = r"\{[^{}$\n]{0,200}+\}|\\[A-Za-z]{1,30}+|\\[^A-Za-z()\[\]\n]|[^\p{L}\\$\n。！？]"
# Speech must not wait for a closing mark that never comes. So a sentence's end stops the search,
# and after one $, which is more often a price, so do two words in a row.
_TERM = rf"{_NO_WORD}|\p{{L}}{{1,30}}+(?<!\p{{L}}{{2}}[.!?] \p{{L}}{{1,30}})"
_STRICT_TERM = (
    rf"{_NO_WORD}|[\p{{Latin}}\p{{Greek}}]{{1,30}}+"
    r"(?<!(?<![\\\p{L}])\p{L}{2,30}[,.!?]? \p{L}{2,30})"
)
_STRICT = rf"(?:{_STRICT_TERM}){{1,{MAX_TEX}}}+"
_LINES = rf"(?:{_TERM}|\n(?<!\n[ \t\r]{{0,8}}\n)){{1,{MAX_TEX}}}+"
_ENVIRONMENT = r"(?:align|aligned|array|cases|equation|gather|[bpv]?matrix)\*?"
#: What may be a formula, with its marks, and one character more. `tex_of` decides.
CANDIDATE = regex.compile(
    rf"(?s)(?:\\\((?P<tex>{_LINES})\\\)|\\\[(?P<tex>{_LINES})\\\]"
    rf"|(?<!\$)\$\$(?P<tex>{_LINES})\$\$|(?<![$\\\p{{Latin}}\d])\$(?P<tex>{_STRICT})\$"
    rf"|(?P<tex>\\begin\{{(?P<name>{_ENVIRONMENT})\}}(?:(?!\\begin\{{(?P=name)).){{1,{MAX_TEX}}}?"
    r"\\end\{(?P=name)\}))(?P<next>.)"
)
_SYNTAX = regex.compile(r"\\[A-Za-z%]|\^|(?<!\p{Ll}{3})_|\p{L} ?[=<>]")
_WORD = regex.compile(
    r"(?<!\p{L})(?!sin|cos|tan|log)\p{Ll}{3}|\p{Lu}\p{Ll}{2}|(?<= )\p{L}{2}\b|\p{Lo}"
)
# The second $ of "$5 (US$)" or "$5 (8$)".
_CURRENCY = regex.compile(r"\A[\d.,]++ ?(?:\([^()]*+|[ /][A-Z]{1,2})\Z")
_GOES_ON = regex.compile(r"[$\p{Latin}\d{]")


def tex_of(found: regex.Match[str]) -> str | None:
    """The TeX in a match of `CANDIDATE`; None for "$5 or $6", "$$-$$$" or "\\(see below\\)"."""
    written, tex = found[0], found["tex"]
    has_syntax = _SYNTAX.search(tex)
    if not has_syntax and (_WORD.search(tex) or not any(map(str.isalnum, tex))):
        return None
    if written[0] == "$" and written[1] != "$":
        is_padded = tex[0] == tex[-1] == " " and (has_syntax or tex.strip().isalpha())
        if not has_syntax and _CURRENCY.search(tex):
            return None
        if tex != tex.strip() and not is_padded:
            return None
        if _GOES_ON.match(found["next"]) and not (found["next"] == "t" and tex[-1].isalpha()):
            return None  # "$5-$10" and "$A/$B", but not "the $n$th"
    return tex


def find_formulas(text: str) -> Iterator[tuple[int, int, str]]:
    """The start, the end and the TeX of each formula in a whole text."""
    text, position = text + "\n", 0
    while found := CANDIDATE.search(text, position):
        position = found.start() + 1
        if tex := tex_of(found):
            position = found.start("next")
            yield found.start(), position, tex
