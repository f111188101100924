"""How a pause is written: `<break time="500ms"/>`, or `<break strength="weak"/>`."""

import re

from voicehub import InvalidInputError

#: The longest that one pause may be, in seconds.
MAX_PAUSE = 60

_ATTRIBUTE = re.compile(r"""(\w+)\s*=\s*(?:["“”]([^"“”]*)["“”]|['‘’]([^'‘’]*)['‘’]|([^\s/>]+))""")
_DURATION = re.compile(r"(\d{1,9}(?:\.\d*)?|\.\d+) ?(ms|s)", re.IGNORECASE)
_STRENGTHS = {"none": 0, "x-weak": 0.1, "weak": 0.25, "medium": 0.5, "strong": 1, "x-strong": 2}


def parse_duration(text: str) -> float:
    """The seconds that "500ms" or "1.5s" stands for."""
    found = _DURATION.fullmatch(text.strip())
    seconds = float(found[1]) / (1000 if found[2].lower() == "ms" else 1) if found else -1
    if not 0 <= seconds <= MAX_PAUSE:
        raise InvalidInputError(f"a pause is up to {MAX_PAUSE}s, as 500ms or 1.5s, not {text!r}.")
    return seconds


def tag_attributes(tag: str) -> dict[str, str]:
    """A tag's attributes, with whatever quotation marks an editor has given them."""
    return {name.lower(): "".join(rest) for name, *rest in _ATTRIBUTE.findall(tag)}


def break_seconds(tag: str) -> float:
    """The length of a `<break>` tag's pause."""
    values = tag_attributes(tag)
    strength = values.pop("strength", "medium").lower()
    unread = _ATTRIBUTE.sub("", tag[len("<break") :]).strip("/> \t\r\n")
    if strength not in _STRENGTHS or set(values) - {"time"} or unread:
        raise InvalidInputError('write <break time="500ms"/>.')
    return parse_duration(values["time"]) if values else _STRENGTHS[strength]
