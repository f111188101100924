"""The last step, in every language: whatever no rule was sure of is read sign by sign.

espeak says digits, but drops many of the signs around them, and which depends on the language. A
form that it says whole stays as written. Nothing here guesses what a figure means.
"""

import re

from voicehub_text.forms.literal import dashes, figures, misread, signs
from voicehub_text.forms.literal.vocabulary import CURRENCIES
from voicehub_text.forms.rules import Rule, Style

#: Most text needs none of the rules, so each group has a pattern without which it is idle.
_RULES = {
    "['’]": [figures.short_year],
    r"\d": [figures.date_or_time, figures.neighbours, figures.price, figures.figure],
    "[¼-¾⅐-↉①-⓿❶-➓㉑-㊿]": [figures.fraction, figures.numeral],
    r"[−–—-](?!(?<=[a-z]{2}.)[a-z]{2})": [
        dashes.plus_or_minus,
        dashes.minus,
        dashes.grade,
        dashes.dash,
        dashes.wrapped,
        dashes.negative_letter,
    ],
    f"[<>{''.join(sign[-1] for sign in signs.SIGNS)}]": [signs.sign, signs.comparison],
    "[/*^:·•∙~〜]": [signs.operator],
    r"~|[.,]\d": [signs.opening],
    f"[%‰‱°℃℉¢{''.join(CURRENCIES)}]": [signs.unit],
    r"[′″\"”]|['’](?![a-z]{2}|[st]\b)": [signs.prime],
    "[¹²³⁰-₋]": [signs.raised],
}
_GROUPS = [(re.compile(pattern), group) for pattern, group in _RULES.items()]


def rules(unread: str, style: Style) -> list[Rule]:
    """Those that these characters may need, in order."""
    needed = [each for pattern, group in _GROUPS if pattern.search(unread) for each in group]
    return [*map(misread.mending, needed)] if style.language in misread.LANGUAGES else needed
