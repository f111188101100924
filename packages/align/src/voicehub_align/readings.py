"""The fair readings of an English figure or abbreviation, beyond the one that we would say."""

import re
from collections.abc import Callable, Iterator
from itertools import chain

from voicehub_text.forms import Replacement, say_as, spoken_forms

_MOST = 40
_MONTH = "january|february|march|april|may|june|july|august|september|october|november|december"
_DAY = r"(?:twenty |thirty )?(?:first|second|third|\w+th)"
_MONEY, _CENTS = " (?:dollar|pound|euro)s?", " (?:cents?|pence)$"
#: Each of these may be applied to a reading, or not.
_VARIANTS = [
    (r"\bone (?=hundred|thousand|[mb]illion|half|third|quarter|\w+th\b)", "a "),
    (r"^(?:one|a) half\b", "half"),
    (r"\bquarter", "fourth"),
    (r"\bzero\b", "oh"),
    (r"^zero point", "nought point"),
    (r"^zero point", "point"),
    (r"^minus\b", "negative"),
    (r"\bcomma\b", "point"),
    (rf"({_MONEY}) (?!and)(?=.+{_CENTS})", r"\1 and "),
    (rf"({_MONEY})(?: and)? (.+){_CENTS}", r"\1 \2"),
    (rf"{_MONEY}(?: and)? (.+){_CENTS}", r" \1"),
    (r"(half|thirds?|quarters?|fourths?|eighths?)$", r"\1 of a"),
    (r"half$", "half a"),
    (r" o'clock| celsius| fahrenheit", ""),
    (r"^(\w+) ([ap] m)$", r"\1 o'clock \2"),
    (r"\bper (?=hour)", "an "),
    (rf"^({_MONTH}) ({_DAY})\b", r"\1 the \2"),
    (rf"^({_MONTH}) ({_DAY})\b", r"the \2 of \1"),
    (rf"^(?:the )?({_DAY}) of ({_MONTH})", r"\1 \2"),
    (rf"^(?:the )?({_DAY}) of ({_MONTH})", r"\2 \1"),
    (r"\btwenty (?=ten|eleven|twelve|\w+teen|twenty|thirty)", "two thousand "),
    (r"\btwo thousand (?!and)", "two thousand and "),
    (r"^(doctor|drive)$", lambda found: "drive" if found[0] == "doctor" else "doctor"),
    (r"^(saint|street)$", lambda found: "street" if found[0] == "saint" else "saint"),
]
_SIGNS = {"$": "dollar", "£": "pound", "€": "euro", "%": "percent", "/": "slash", "°": "degrees"}
_PART = re.compile(
    r"(?P<number>\d{1,3}(?:,\d{3})+(?!\d)|\d+)|(?P<word>[^\W\d_]+)|(?P<point>\.(?=\d))"
    r"|(?P<comma>(?<=\d),(?=\d))|(?P<minus>(?<![\w%°)])[-‐-–](?=\W?\d)|−)|(?P<plus>\+)|\S"
)
#: A reading may pass over these, and over no other sign.
_SILENT = ".,:()'’-‐‑‒–_"


def with_its_month(text: str, form: Replacement) -> Replacement:
    """A day and its month may be said in either order, so they are one term."""
    start, end, words = form
    if re.fullmatch(f"(?:the )?{_DAY}(?: of)?", _plain(words)):
        if month := re.search(rf"(?i)\b(?:{_MONTH}) \Z", text[max(0, start - 11) : start]):
            return Replacement(start - len(month[0]), end, month[0] + words)
        if month := re.match(rf"(?i) (?:{_MONTH})\b", text[end : end + 11]):
            return Replacement(start, end + len(month[0]), words + month[0])
    return form


def readings(written: str, ours: str) -> list[str]:
    """`ours` comes first."""
    british = [f.words for f in spoken_forms(written, "en-GB") if f.end - f.start == len(written)]
    found = [_plain(words) for words in (ours, *british, *_clock(written))]
    for pattern, other in _VARIANTS:
        found = [*dict.fromkeys(chain(found, (re.sub(pattern, other, f) for f in found[:_MOST])))]  # type: ignore[call-overload]
    literal = [_plain(_part_by_part(written, style)) for style in _STYLES]
    return [*dict.fromkeys(chain(found[:_MOST], literal))]


def _plain(words: str) -> str:
    return " ".join(re.findall(r"[\w']+", words.lower()))


def _cardinal(digits: str, language: str = "en") -> str:
    return say_as(digits, "cardinal", None, language) or ""


def _in_pairs(digits: str) -> str:
    """As a year, a room or a price: "two fourteen", "nineteen oh five", "twelve hundred"."""
    if len(digits) not in (3, 4):
        return _cardinal(digits).replace("zero", "oh")
    last = "hundred" if digits.endswith("00") else _in_pairs(digits[-2:])
    return f"{_cardinal(digits[:-2])} {last}"


def _by_digit(digits: str) -> str:
    return " ".join(map(_cardinal, digits))


_STYLES: list[Callable[[str], str]] = [
    _cardinal,
    lambda digits: _cardinal(digits, "en-GB"),
    _in_pairs,
    _by_digit,
    lambda digits: _by_digit(digits).replace("zero", "oh"),
]


def _part_by_part(written: str, style: Callable[[str], str]) -> str:
    """As a voice reads it that does not know what kind of form it is. Empty if a sign is lost."""
    words = []
    for part in _PART.finditer(written):
        if part["number"]:
            words.append(style(part[0].replace(",", "")))
        elif said := part["word"] or part.lastgroup or _SIGNS.get(part[0]):
            words.append(said)
        elif part[0] not in _SILENT:
            return ""
    return " ".join(words)


def _clock(written: str) -> Iterator[str]:
    """ "Half past nine", "a quarter to ten" and the like."""
    if found := re.fullmatch(r"(\d\d?):(15|30|45|[0-5][05])( ?[APap]\.?[Mm]\.?)?", written):
        hour, minutes, half = int(found[1]), int(found[2]), " ".join(_plain(found[3] or ""))
        side, hour, minutes = (
            ("to", hour + 1, 60 - minutes) if minutes > 30 else ("past", hour, minutes)
        )
        names = {0: [], 15: ["quarter", "a quarter"], 30: ["half"]}
        for name in names.get(minutes, [_cardinal(str(minutes))]):
            yield f"{name} {side} {_cardinal(str(hour % 12 or 12))} {half}"
