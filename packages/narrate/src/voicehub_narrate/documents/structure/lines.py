"""Tells lines that their author ended, as in a list or an address, from wrapped prose."""

import unicodedata
from collections.abc import Container
from itertools import pairwise

import regex

from voicehub_text.internal import rewrite, speech_tags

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


def with_pauses(text: str, roles: Container[str] = ()) -> str:
    """The text with a pause after each short line that has no stop.

    A speech that opens with the label of one of `roles`, case-folded, brings a pause of its own.
    """
    # A pause cannot stand within a tag.
    text = rewrite(text, ((*tag.span(), tag[0].replace("\n", " ")) for tag in speech_tags(text)))
    lines = [line for line in map(str.strip, text.split("\n")) if line]
    margin = max([_NARROWEST, *map(len, lines)])
    ended = [
        line if _label(after) in roles else line + _pause(line, after, margin)
        for line, after in pairwise(lines)
    ]
    return "\n".join(ended + lines[-1:])


def _label(line: str) -> str | None:
    name, colon, _ = line.replace("：", ":").partition(":")
    return name.strip().casefold() if colon else None


def _pause(line: str, after: str, margin: int) -> str:
    width = sum(1 + (unicodedata.east_asian_width(c) == "W") for c in line[:_FAIRLY_SHORT])
    is_short = width < (_SHORT if after[0].islower() else _FAIRLY_SHORT)
    if after[0].islower() and len(line) + len(after.split(maxsplit=1)[0]) >= margin:
        return ""  # the next word would not have fitted
    return _PAUSE if (is_short or _ITEM.match(after)) and not _STOP.search(line[-12:]) else ""
