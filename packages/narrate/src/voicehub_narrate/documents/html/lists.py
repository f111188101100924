"""The labels of a list's items."""

import re

from turbohtml import Element

from voicehub_narrate.documents.html.tree import attribute, elements

_STYLES = {"lower-alpha": "a", "upper-alpha": "A", "lower-roman": "i", "upper-roman": "I"}
_NUMERALS = {
    "m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40,
    "x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1,
}  # fmt: skip


def label(number: int, kind: str) -> str:
    """The label in a list whose first is `kind`: "1", "a", "A", "i" or "I"."""
    if kind.lower() not in ("a", "i") or not 0 < number < 4000:
        return str(number)
    text = ""
    if kind.lower() == "a":
        while number:
            number, letter = divmod(number - 1, 26)
            text = chr(ord("a") + letter) + text
    for numeral, value in _NUMERALS.items():
        times, number = divmod(number, value)
        text += numeral * times
    return text.upper() if kind.isupper() else text


class Counting:
    """Gives the items of an <ol> their labels."""

    def __init__(self, ol: Element) -> None:
        style = re.search(r"(?:lower|upper)-\w+", attribute(ol, "style").replace("latin", "alpha"))
        self._kind = _STYLES.get(style[0], "1") if style else attribute(ol, "type")
        self._step = -1 if "reversed" in ol.attrs else 1
        first = sum(item.tag == "li" for item in elements(ol)) if self._step < 0 else 1
        self._next = ol.attr("start") or str(first)

    def label_of(self, item: Element) -> str:
        """Empty for an item whose value is no number, as a note's may be."""
        value = item.attr("value") or self._next
        if not re.fullmatch(r"-?[0-9]{1,9}", value):
            return ""
        self._next = str(int(value) + self._step)
        return f"{label(int(value), self._kind)}. "
