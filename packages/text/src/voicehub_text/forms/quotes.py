"""Tells the `"` of inches, and the `'` of feet, from the end of a quotation."""

import re

from voicehub_text.forms.rules import Match, Style

#: How far a quotation's other marks are looked for.
REACH = 1000
# Each finds the marks that surely open or close: one after a digit may do neither.
_DOUBLE = re.compile(r'[“„"”](?:(?P<opens>(?<=[“„])|(?<![^\s(\[—–:=-].)(?<=")(?=\S))|(?<!\d.))')
_SINGLE = re.compile(
    r"['‘‚’](?:(?P<opens>(?<![^\s(\[—–:=\"“-].)(?<!’)(?!\d\ds?\b(?!['’])|\s))|(?<!\d.)(?!\w))"
)


def closes_a_quotation(found: Match, style: Style) -> bool:
    """Whether the mark that ends `found` does: one is open, and no later mark closes it."""
    text, place = found.string, found.end() - 1
    if text[place] in "′″":
        return False
    marks = _DOUBLE if text[place] in '"”' else _SINGLE
    earlier = [*marks.finditer((style.earlier + text[max(0, place - REACH) : place + 1])[-REACH:])]
    if not earlier or earlier[-1]["opens"] is None:
        return False
    following = marks.search(text, place + 1, place + REACH)
    return not following or following["opens"] is not None
