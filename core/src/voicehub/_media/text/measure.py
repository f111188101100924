"""How much speech a text holds, judged without knowing its language."""

import re
from bisect import bisect
from itertools import accumulate
from unicodedata import category, east_asian_width

# In letters' worth of speech. A digit is read as a word or two, unless it is in a tag like [S1].
_SYLLABLE, _DIGIT = 3, 5
_NUMBERED_TAG = re.compile(r"[\[<{]\|?[A-Za-z]+[: ]?[\d.]{1,6}")
_PLAIN = re.compile(r"[\0-/:-\x7f]*")  # ASCII without digits, where each character weighs 1
#: The weight of a take's text that is to be cloned: a few seconds' worth.
ENOUGH_TO_CLONE = 40
_TAG = re.compile(r"<[^<>]{1,200}>|\[[^][]{1,200}]|【[^【】]{1,200}】|[(（][\w -]{1,30}[)）]")


def _char_weight(char: str) -> int:
    syllable = east_asian_width(char) in "WF" or "ሀ" <= char <= "ፚ"  # CJK, or Ethiopic
    return _DIGIT if char.isdecimal() else _SYLLABLE if syllable else 1


def _weights(text: str) -> list[int]:
    return list(map(_char_weight, _NUMBERED_TAG.sub(lambda tag: "x" * len(tag[0]), text)))


def weight(text: str) -> int:
    """The length that piece limits count."""
    return len(text) if _PLAIN.fullmatch(text) else sum(_weights(text))


def reach(text: str, limit: int) -> int:
    """How many of the text's first characters weigh `limit` at most, or are one short figure."""
    if _PLAIN.fullmatch(text := text[:limit]):
        return len(text)
    figure = re.match(r"\s?\D?\d[!-~]{0,17}", text)  # its halves would be read as two numbers
    return max(bisect(list(accumulate(_weights(text))), limit), figure.end() if figure else 0)


def is_speakable(text: str) -> bool:
    """Whether it has a letter, a digit, or a sign such as € or ∞ that is read as a word."""
    if re.search(r"[^\W_]", text):
        return True
    return any(category(char) in ("Sc", "Sm") and not char.isascii() for char in text)


def sample_score(text: str) -> int:
    """How well a take of this text serves as a voice's sample. Of the best, choose the first."""
    return min(weight(text.strip()), ENOUGH_TO_CLONE)


def slow_seconds(text: str) -> float:
    """How long a slow speaker takes: half of the usual pace, plus 5 s of pauses."""
    terse = re.findall("[\u0590-\u06ff\u0e00-\u0e7f]", text)  # Hebrew, Arabic, Thai: 1.5 each
    return 5 + (weight(text) + len(terse) / 2) / 8


def least_seconds(text: str, speed: float) -> float:
    """How long its letters take at three times the usual pace. Tags and marks take no time."""
    words = re.sub(r"(\w)\1{2,}", r"\1", _TAG.sub("", text))  # "Nooooo" need not be long
    syllables = sum(_char_weight(c) > 1 for c in re.findall(r"[^\0-\u10ff]", words) if c.isalpha())
    return (sum(map(str.isalnum, words)) + syllables) / 40 / max(speed, 1)


def runaway_seconds(text: str, speed: float, pauses: float = 0) -> float:
    """More than honest speech can take."""
    return (2 * slow_seconds(text) + 1.5 * pauses) / min(speed, 1)
