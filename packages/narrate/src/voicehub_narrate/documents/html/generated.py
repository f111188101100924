"""The words that a browser makes up: those of formulas, fractions, controls and lists' labels."""

import re
from xml.etree import ElementTree

from turbohtml import Element, Text

from voicehub_narrate.documents.html.tree import attribute, elements
from voicehub_narrate.documents.numerals import fraction, label
from voicehub_text.internal import read_mathml, read_tex

_STYLES = {"lower-alpha": "a", "upper-alpha": "A", "lower-roman": "i", "upper-roman": "I"}
_SHOWS_NO_VALUE = {"color", "file", "hidden", "image", "password", "range"}


def formula(math: Element, language: str) -> str:
    """The words for MathML, or for the TeX that Markdown's reader puts in its place.

    Raises:
        FormulaError: It has none.
    """
    if "data-tex" in math.attrs:
        return read_tex(math.text, language or None)
    root = ElementTree.Element("math")
    waiting = [(math, root)]
    while waiting:
        element, copy = waiting.pop()
        copy.attrib = {name: attribute(element, name) for name in element.attrs}
        copy.text = "".join(node.data for node in element.children if isinstance(node, Text))
        waiting += ((one, ElementTree.SubElement(copy, one.tag)) for one in elements(element))
    return read_mathml(root, language or None)


def join_fraction(sup: Element) -> None:
    """<sup>1</sup>/<sub>2</sub> is one number, and no power."""
    slash = sup.next_sibling
    if isinstance(slash, Text) and slash.data in ("/", "⁄"):
        sub = slash.next_sibling
        if isinstance(sub, Element) and sub.tag == "sub" and (sup.text + sub.text).isdecimal():
            slash.data = fraction(sup.text, sub.text)
            sup.clear()
            sub.clear()


def value_of(field: Element) -> str:
    """What an <input> shows."""
    kind = attribute(field, "type").lower()
    if kind in ("checkbox", "radio"):
        return "☑" if "checked" in field.attrs else "☐"
    return "" if kind in _SHOWS_NO_VALUE else attribute(field, "value")


def unchosen(select: Element) -> list[Element]:
    """The options that a closed list does not show."""
    options = select.select("option")
    if "multiple" in select.attrs or "size" in select.attrs:
        return []
    chosen = next((one for one in options if "selected" in one.attrs), next(iter(options), None))
    return [option for option in options if option != chosen]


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
