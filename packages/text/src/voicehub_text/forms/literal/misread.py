"""Whole numbers that espeak itself gets wrong, and which are therefore given to it in words."""

import re
from dataclasses import replace
from functools import cache

from voicehub_text.forms.cldr import spell
from voicehub_text.forms.rules import Match, Reading, Rule, Style

#: The most digits that it reads rightly. In Luxembourgish it says 23 as three. In the others it
#: says a large number by the name of a smaller, as a thousand for a million.
MOST_DIGITS = {"lb": 0, "lt": 10, "sl": 7, "uk": 6}
#: It says each of these as two hundred and one.
_SINHALA = {"6": "හය", "7": "හත"}
LANGUAGES = (*MOST_DIGITS, "si")


@cache
def mending(rule: Rule) -> Rule:
    """The rule, with words in place of the numbers in its readings that would be misread."""

    def read(found: Match, style: Style) -> Reading:
        if isinstance(said := rule.read(found, style), str):
            return re.sub(r"\d+", lambda number: _words(number[0], style.language), said)
        return said

    return replace(rule, read=read)


def _words(digits: str, language: str) -> str:
    if language == "si":
        return re.sub(r"^(0*)([67])$", lambda n: " ".join([*n[1], _SINHALA[n[2]]]), digits)
    if len(digits) <= MOST_DIGITS[language]:
        return digits
    numbers = digits if digits[0] == "0" else [digits]
    words = " ".join(spell(int(number), language, "numbering") for number in numbers)
    return words.replace("\xad", "")
