"""SSML's `say-as` in English, in which the writer names the kind of a form."""

import re

from voicehub_text.forms.english import codes, dates, fractions, words
from voicehub_text.forms.english.words import DECIMAL, INTEGER
from voicehub_text.forms.names import MARKS
from voicehub_text.forms.reading import read
from voicehub_text.forms.rules import Style, rewrite
from voicehub_text.words import roman_value

#: Kinds that the ordinary rules recognise by themselves.
_BY_RULES = ("time", "date", "fraction", "currency", "unit", "measure", "address", "net", "url")


def say_as(text: str, kind: str, format: str | None, style: Style) -> str | None:
    """The words, or None if `text` is not of that kind."""
    if kind in ("characters", "spell-out", "verbatim", "letters"):
        # Without the commas, a voice reads the letter A as the article.
        return ", ".join(words.digits(c) or MARKS.get(c, c.upper()) for c in "".join(text.split()))
    if kind in ("digits", "number_digit", "telephone"):
        # In digits, a point or a first hyphen is part of the value, and may not be passed over.
        groups = r"\+?[\d\s().-]+" if kind == "telephone" else r"\+?[\d(][\d\s()-]*"
        return codes.in_groups(text) if re.fullmatch(groups, text) else None
    if kind in ("cardinal", "number"):
        text = str(roman_value(text) or text)
        return words.cardinal(text, style) if re.fullmatch(f"[-−]?{DECIMAL}", text) else None
    if kind == "ordinal":
        found = re.fullmatch(rf"({INTEGER})(?:st|nd|rd|th|\.)?", str(roman_value(text) or text))
        figure = re.sub(r"\D", "", found[1]) if found else ""
        return words.ordinal(int(figure), style) if 0 < len(figure) <= 15 else None
    if kind == "fraction" and (found := re.fullmatch(r"(\d{1,9})/([2-9]|[1-9]\d{1,8})", text)):
        return fractions.parts(int(found[1]), int(found[2]), style)
    if kind == "date" and format and re.fullmatch(r"[\d\s./-]+", text):
        return _date(text, format.lower(), style)
    if kind not in _BY_RULES:
        return None
    text = re.sub(r"(?<=\d)\+(?=\d+/)", " ", text)  # SSML writes one and a half as 1+1/2
    text = f": {text}"  # as inside a sentence, so that it gets no capital
    said = rewrite(text, read(text, style, for_espeak=False))
    return None if said == text or re.search(r"\d", said) else said[2:]


def _date(text: str, format: str, style: Style) -> str | None:
    order = "".join(dict.fromkeys(re.findall("[ymd]", format)))
    numbers = re.findall(r"\d+", text)
    if len(numbers) == 1 and len(order) > 1 and len(text) == len(format):  # yyyymmdd
        numbers = [text[format.index(field) : format.rindex(field) + 1] for field in order]
    if len(numbers) != len(order) or any(len(number) > 4 for number in numbers):
        return None
    fields = dict(zip(order, numbers, strict=True))
    day = int(fields["d"]) if "d" in fields else None
    if "m" in fields:
        return dates.say(fields.get("y"), int(fields["m"]), day, style)
    if order == "y":
        return words.year(fields["y"], style)
    return words.ordinal(day, style) if order == "d" and day and day <= 31 else None
