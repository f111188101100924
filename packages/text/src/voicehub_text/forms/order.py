"""Whether `03/04/2025` is in March or in April. The text says, or the caller; never a voice."""

import re

from voicehub_text.forms.normal import fold
from voicehub_text.forms.rules import Style, style_of

#: English of these regions says "a hundred and one", and puts the day before the month.
BRITISH = ("GB", "UK", "IE", "AU", "NZ", "ZA", "IN", "SG", "NG", "KE")
_MAY_HAVE_ONE = re.compile(r"[-/.‐‑／][\dYy]")
_DATE = re.compile(
    r"(?<![\w./-])(?ai:(\d\d?|dd|mm)([-/.])(\d\d?|dd|mm)\2(?:[12]\d{3}|yyyy|(?<=/)(?:\d\d|yy)))"
    r"(?!\w|[-/.]\d)"
)


class DateOrder:
    """Gathers the dates that can be read in only one way.

    Args:
        language: As the caller gave it, such as `en-GB`.
        text: As much of the text as is known.
    """

    def __init__(self, language: str | None, text: str) -> None:
        self._region = style_of(language).region
        self._day_first, self._month_first = set[str](), set[str]()
        self.learn(text)

    def learn(self, text: str) -> None:
        """Take note of more of the text."""
        for first, mark, second in _DATE.findall(fold(text)) if _MAY_HAVE_ONE.search(text) else ():
            if _is_a_day(first) and _may_be_a_month(second):
                self._day_first.add(mark)
            elif _is_a_day(second) and _may_be_a_month(first):
                self._month_first.add(mark)

    def settle(self, style: Style) -> Style:
        """With the orders that are known. A text that shows both has neither."""
        days, months = self._day_first, self._month_first
        if not (days or months):
            days = set("/-." if self._region in BRITISH else "")
            months = set("/-" if self._region == "US" else "")
        return style._replace(day_first="".join(days - months), month_first="".join(months - days))


def _is_a_day(field: str) -> bool:
    return 12 < int(field) <= 31 if field.isdigit() else field.lower() == "dd"


def _may_be_a_month(field: str) -> bool:
    return 0 < int(field) <= 12 if field.isdigit() else field.lower() == "mm"
