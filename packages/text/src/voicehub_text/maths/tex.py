"""TeX, which latex2mathml converts."""

import re
from html import unescape
from itertools import accumulate

from voicehub_text.maths.mathml import MAX_DEPTH, read_mathml
from voicehub_text.maths.words import FormulaError

#: The most characters of one formula in TeX.
MAX_TEX = 2000

_COMMA_IN_A_NUMBER = "\u2063"
# A macro can grow without bound.
_DEFINITION = re.compile(r"\\(?:def|newcommand|newenvironment|DeclareMathOperator)")
# TeX would run words together that are not in a \text.
_WORDS = re.compile(
    r"\\[a-z]+\*? ?\{[^{}]*\}|\\[A-Za-z]+|([A-Za-z]{2,}+(?: [A-Za-z]{2,}+(?![\^_]))+)|[A-Za-z]+"
)
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in {
        r"(?<!\\)%": r"\\%",  # TeX would take the rest of "50% + 1" for a comment
        r"(?<=\d)\{,\}(?=\d)": _COMMA_IN_A_NUMBER,
        r"(\\(?:begin|end))\{(?:align(?:ed)?|gather(?:ed)?|equation|eqnarray)\*?\}": r"\1{align*}",
        r"\\mathrm\{([A-Za-z])\}": r"\\text{\1}",  # a unit, which the library would make a variable
        r"\\(?:no)?limits(?![a-zA-Z])": " ",
    }.items()
]


def read_tex(tex: str, language: str | None) -> str:
    """The words for a formula in TeX, given without the marks around it.

    Raises:
        FormulaError: It is too large, is not well formed, or holds something that has no words.
    """
    from latex2mathml.converter import convert_to_element

    if len(tex) > MAX_TEX:
        raise FormulaError(f"is over {MAX_TEX} characters long")
    if found := _DEFINITION.search(tex):
        raise FormulaError(f"has {found[0]}")
    depths = [0, *accumulate({"{": 1, "}": -1}.get(m, 0) for m in re.findall(r"\\.|[{}]", tex))]
    if max(depths) > MAX_DEPTH:
        raise FormulaError(f"is nested more than {MAX_DEPTH} deep")
    if min(depths) or depths[-1]:
        raise FormulaError("has a brace with no partner")
    tex = _WORDS.sub(lambda found: rf"\text{{{found[1]}}}" if found[1] else found[0], tex)
    for pattern, replacement in _REWRITES:
        tex = pattern.sub(replacement, tex)
    try:
        math = convert_to_element(tex)
    except Exception:  # the library's errors have no common base, and some are Python's own
        raise FormulaError("is not well formed") from None
    for element in math.iter():
        element.text = re.sub(r"\\([%$&#_ ])", r"\1", unescape(element.text or ""))
        if element.text == _COMMA_IN_A_NUMBER:
            element.tag, element.text = "mn", ","
        if found := re.search(r"\\\w*", element.text):
            raise FormulaError(f"has {found[0][:30]}")
    return read_mathml(math, language)
