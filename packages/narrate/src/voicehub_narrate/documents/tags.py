"""Tells the speech tags that a book gives, such as <break>, from those that it only shows.

A block's text goes to the text stage, which acts on any such tag in it. So one that is only shown
gets a space after its "<".
"""

import re

from voicehub.internal import SPEECH_TAG

#: Stands for the "<" of a tag that is given, while the text passes through HTML.
GIVEN = "\ufdd0"
_DIRECTION = re.compile(r"</?(?:audio|break|voice)\b", re.IGNORECASE)
#: How a file of SSML opens.
SSML = re.compile(r"(?:\s*+<(?:\?xml|!--|!DOCTYPE speak)[^<>]*+>)*+\s*+<speak[\s>]")
#: The field of its front matter that makes a file an exported script, and how such a file opens.
SCRIPT_KEY = "voicehub-script"
SCRIPT = re.compile(
    rf"\s*+---[^\S\r\n]*+(?:[\r\n]++(?!---)[^\r\n]*+){{0,200}}?[\r\n]++{SCRIPT_KEY}:"
)


def as_shown(text: str, *, but_directions: bool = False) -> str:
    """`but_directions` leaves <audio>, <break> and <voice>, for a file that has no other markup."""

    def opening(found: re.Match[str]) -> str:
        is_kept = but_directions and _DIRECTION.match(text, found.start())
        return "< " if SPEECH_TAG.match(text, found.start()) and not is_kept else "<"

    return re.sub("<", opening, text).replace(GIVEN, "<")
