"""The last step, in every language: whatever no rule was sure of is read sign by sign.

espeak says digits, but drops many of the signs around them, and which depends on the language. A
form that it says whole stays as written. Nothing here guesses what a figure means.
"""

import re

from voicehub_text.forms.literal import dashes, figures, misread, signs
from voicehub_text.forms.rules import Rule, Style

_RULES = [
    figures.date_or_time,
    figures.neighbours,
    figures.figure,
    figures.fraction,
    figures.numeral,
    dashes.plus_or_minus,
    dashes.minus,
    dashes.grade,
    dashes.dash,
    dashes.negative_letter,
    signs.sign,
    signs.comparison,
    signs.operator,
    signs.opening,
    signs.unit,
    signs.prime,
    signs.raised,
]
_NOT_PROSE = re.compile(r"[\d¹²³¼-¾⁰-⒛⓪-⓿❶-➓㉑-㊿_]|[^\w\s.,;:!?'’\"“”()]")


def rules(text: str, style: Style) -> list[Rule]:
    """Those that the text may need, in order."""
    if not _NOT_PROSE.search(text):
        return []
    return [*map(misread.mending, _RULES)] if style.language in misread.LANGUAGES else _RULES
