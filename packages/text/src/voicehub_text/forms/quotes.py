"""Tells the `"` of inches, and the `'` of feet, from the end of a quotation."""

import re

from voicehub_text.forms.rules import Match, Style

#: How far a quotation's other marks are looked for.
REACH = 1000
_DOUBLE = re.compile(r'(?P<opens>[“„]|(?<![^\s(\[—–:=-])"(?=\S))|(?<!\d)["”]|(?P<doubtful>["”])')
_SINGLE = re.compile(
    r"(?P<opens>(?<![^\s(\[—–:=\"“-])['‘‚](?!\d\ds\b|\s))|(?<!\d)['’](?!\w)|(?P<doubtful>['’](?!\w))"
)


def closes_a_quotation(found: Match, style: Style) -> bool:
    """Whether the mark that ends `found` does: one is open, and no later mark closes it."""
    text, place = found.string, found.end() - 1
    if text[place] in "′″":
        return False
    marks = _DOUBLE if text[place] in '"”' else _SINGLE
    earlier = (style.earlier + text[max(0, place - REACH) : place])[-REACH:]
    sure = [mark for mark in marks.finditer(earlier) if not mark["doubtful"]]
    if not (sure and sure[-1]["opens"]):
        return False
    later = marks.finditer(text, place + 1, place + REACH)
    following = next((mark for mark in later if not mark["doubtful"]), None)
    return not following or bool(following["opens"])
