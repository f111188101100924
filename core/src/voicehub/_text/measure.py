"""How much speech a text holds, judged without knowing its language."""

import re
from unicodedata import category, east_asian_width

# A Chinese, Japanese or Korean character is a syllable: about three letters' worth of speech.
_WIDE = 3


def _char_weight(char: str) -> int:
    return _WIDE if east_asian_width(char) in "WF" else 1


def weight(text: str) -> int:
    """The length that piece limits count."""
    return len(text) if text.isascii() else sum(map(_char_weight, text))


def reach(text: str, limit: int) -> int:
    """How many of the text's first characters weigh `limit` at most."""
    if not text.isascii():
        total = 0
        for index, char in enumerate(text[:limit]):
            total += _char_weight(char)
            if total > limit:
                return index
    return min(limit, len(text))


def is_speakable(text: str) -> bool:
    """Whether it has a letter, a digit, or a sign such as € or ∞ that is read as a word."""
    if re.search(r"[^\W_]", text):
        return True
    return any(category(char) in ("Sc", "Sm") and not char.isascii() for char in text)


def slow_seconds(text: str) -> float:
    """How long a slow speaker takes: half of the usual pace, plus 5 s of pauses."""
    digits = len(re.findall(r"\d", text))  # each is read as a word or two
    return 5 + (weight(text) + 4 * digits) / 8


def is_far_too_short(text: str, seconds: float) -> bool:
    """Whether the text would have to be spoken at twenty times the usual pace."""
    return weight(text) > max(300 * seconds, 20)


def runaway_seconds(text: str, speed: float) -> float:
    """More than honest speech can take."""
    return 2 * slow_seconds(text) / min(speed, 1)
