"""SSML's `say-as`, in which the writer names the kind of a form."""

import re
from collections.abc import Callable

from voicehub_text.forms.european import dates, words_of
from voicehub_text.forms.european.words import AMOUNT, MINUS, Words
from voicehub_text.forms.rules import Match, Style
from voicehub_text.words import roman_value


def say_as(
    text: str, kind: str, format: str | None, style: Style, in_words: Callable[[str], str]
) -> str | None:
    """The words, or None if `text` is not of that kind. `in_words` reads ordinary text."""
    words = words_of(style)
    if kind in ("digits", "telephone", "characters") and re.fullmatch(r"[\d(][\d\s()-]*", text):
        return ", ".join(map(words.digits, re.findall("[0-9]+", text)))
    if kind in ("cardinal", "number"):
        found = re.fullmatch(MINUS + AMOUNT, str(roman_value(text) or text))
        return words.amount(found, "") if found and not found["low"] else None
    if kind == "ordinal" and (
        found := re.fullmatch(r"(\d{1,9})\.?", str(roman_value(text) or text))
    ):
        return words.spell(int(found[1]), words.language.ordinals[0])
    if kind == "date" and format:
        found = re.fullmatch(r"(\d{1,4})[-/. ](\d{1,4})(?:[-/. ](\d{1,4}))?", text)
        return _date(found, format.lower(), words) if found else None
    if kind not in ("ordinal", "date", "time", "currency", "unit", "measure"):
        return None
    text = f": {text}"  # as inside a sentence, so that it gets no capital
    said = in_words(text)
    return None if said == text or re.search(r"\d", said) else said[2:]


def _date(found: Match, format: str, words: Words) -> str | None:
    order, numbers = dict.fromkeys(re.findall("[ymd]", format)), [*filter(None, found.groups())]
    if len(order) != len(numbers) or not {"d", "m"} <= order.keys():
        return None
    fields = dict(zip(order, numbers, strict=True))
    return dates.say(found, int(fields["d"]), int(fields["m"]), fields.get("y", ""), words)
