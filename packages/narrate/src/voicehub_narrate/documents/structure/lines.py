"""Tells lines that their author ended, as in a list or an address, from wrapped prose."""

import unicodedata
from itertools import pairwise

import regex

from voicehub_text.internal import speech_tags

# A line with no stop ends with a pause if it is narrower than the first, or than the second when
# the next line does not open in lower case.
_SHORT, _FAIRLY_SHORT = 32, 50
#: No prose is wrapped at fewer characters.
_NARROWEST = 24
_PAUSE = '<break time="300ms"/>'
# A line that ends with a tag, such as <break>, has its own pause. One that gives words has none.
_STOP = regex.compile(
    r"(?r)(?:[\p{Terminal_Punctuation}…—-][\p{Pe}\p{Pf}\"']*|(?<!/sub|/say-as)>)\Z"
)
_ITEM = regex.compile(r"(?:[-*+•◦]|\d{1,2}[.)])\s")


def with_pauses(text: str) -> str:
    """The text with a pause after each short line that has no stop."""
    lines = [line for line in map(str.strip, text.split("\n")) if line]
    margin = max([_NARROWEST, *map(len, lines)])
    text, end, ended = "\n".join(lines), -1, []
    in_tags = {at for tag in speech_tags(text) if "\n" in tag[0] for at in range(*tag.span())}
    for line, after in pairwise(lines):
        end += len(line) + 1
        has_pause = end not in in_tags and _is_ended(line, after, margin)
        ended.append(line + _PAUSE if has_pause else line)
    return "\n".join(ended + lines[-1:])


def _is_ended(line: str, after: str, margin: int) -> bool:
    width = sum(1 + (unicodedata.east_asian_width(c) == "W") for c in line[:_FAIRLY_SHORT])
    is_short = width < (_SHORT if after[0].islower() else _FAIRLY_SHORT)
    if after[0].islower() and len(line) + len(after.split(maxsplit=1)[0]) >= margin:
        return False  # the next word would not have fitted
    return bool(is_short or _ITEM.match(after)) and not _STOP.search(line[-12:])
