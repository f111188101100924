"""Tells lines that their author ended, as in a list or an address, from wrapped prose."""

import unicodedata
from itertools import pairwise

import regex

# A line with no stop ends with a pause if it is narrower than the first, or than the second when
# the next line does not open in lower case.
_SHORT, _FAIRLY_SHORT = 32, 50
#: No prose is wrapped at fewer characters.
_NARROWEST = 24
_PAUSE = '<break time="300ms"/>'
# A line that ends with a direction has its own pause.
_STOP = regex.compile(r"(?r)(?:[\p{Terminal_Punctuation}…—-][\p{Pe}\p{Pf}\"']*|>)\Z")
_ITEM = regex.compile(r"(?:[-*+•◦]|\d{1,2}[.)])\s")


def with_pauses(text: str) -> str:
    """The text with a pause after each short line that has no stop."""
    lines = [line for line in map(str.strip, text.split("\n")) if line]
    margin = max([_NARROWEST, *map(len, lines)])
    ended = [line + _PAUSE * _is_ended(line, after, margin) for line, after in pairwise(lines)]
    return "\n".join(ended + lines[-1:])


def _is_ended(line: str, after: str, margin: int) -> bool:
    width = sum(1 + (unicodedata.east_asian_width(c) == "W") for c in line[:_FAIRLY_SHORT])
    is_short = width < (_SHORT if after[0].islower() else _FAIRLY_SHORT)
    if after[0].islower() and len(line) + len(after.split(maxsplit=1)[0]) >= margin:
        return False  # the next word would not have fitted
    is_in_a_tag = line.rfind("<") > line.rfind(">") and ">" in after
    return bool(is_short or _ITEM.match(after)) and not (is_in_a_tag or _STOP.search(line[-12:]))
