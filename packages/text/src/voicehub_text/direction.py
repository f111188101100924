"""For a model that takes a parenthesis at the start of a request as a direction, and not as words.

Only the one that opens a call is meant so. The core repeats it on every piece, as a turn's tag.
"""

import re

from voicehub.internal import is_speakable

_LONGEST = 300
#: The `turn_tag` of such a model.
DIRECTION = re.compile(rf"\A[(（][^)）]{{0,{_LONGEST}}}[)）]")
_OPENING = re.compile(r"\s*[(（]")
_BRACKET = re.compile("[(（)）]")


def as_prose(tag: re.Pattern[str] | None, text: str) -> str:
    """The text, with spaces for the brackets that open it, if `tag` is `DIRECTION`."""
    if tag is not DIRECTION or not _OPENING.match(text):
        return text
    characters, depth, done = list(text), 0, 0
    #: The depths of the open brackets that no word precedes.
    leading, has_words = set[int](), False
    for bracket in _BRACKET.finditer(text):
        has_words, done = has_words or bool(text[done : bracket.start()].strip()), bracket.end()
        if bracket[0] in "(（":
            depth += 1
            if not has_words:
                leading.add(depth)
        if depth in leading:
            characters[bracket.start()] = " "
        if bracket[0] in ")）":
            leading.discard(depth)
            depth -= 1
    return "".join(characters)


def direction_end(text: str) -> int | None:
    """Where the direction ends that opens a call's text: 0 for none, None until more text comes.

    A parenthesis is no direction unless words follow it.
    """
    if found := DIRECTION.match(text):
        return found.end() if is_speakable(text[found.end() :]) else None
    may_be_one = not text or (_OPENING.match(text) and len(text) <= _LONGEST + 1)
    return None if may_be_one else 0
