"""The words for what stands in a line and is not plain text: formulas, raised text, controls."""

import re
import unicodedata
from xml.etree import ElementTree

from turbohtml import Element, Text

from voicehub_narrate.documents.html.tree import attribute, elements
from voicehub_text import maths

_RAISED = str.maketrans("0123456789+-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻")
_FRACTIONS = {unicodedata.normalize("NFKC", sign): sign for sign in "½⅓⅔¼¾⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"}
_SHOWS_NO_VALUE = {"color", "file", "hidden", "image", "password", "range"}


def formula(math: Element, language: str) -> str:
    """The words for MathML, or for the TeX that Markdown's reader puts in its place.

    Raises:
        FormulaError: It has none.
    """
    if "data-tex" in math.attrs:
        return maths.read_tex(math.text, language or None)
    root = ElementTree.Element("math")
    waiting = [(math, root)]
    while waiting:
        element, copy = waiting.pop()
        copy.attrib = {name: attribute(element, name) for name in element.attrs}
        copy.text = "".join(node.data for node in element.children if isinstance(node, Text))
        waiting += ((one, ElementTree.SubElement(copy, one.tag)) for one in elements(element))
    return maths.read_mathml(root, language or None)


def raised(text: str, english: bool) -> str:
    """10<sup>3</sup> is not 103, nor 2<sup>n</sup> 2n."""
    if text in tuple("ikmnxy"):
        return f"^{text}"
    power = text.strip()
    if re.fullmatch(r"\d*+[a-z]?\s*+[-+−–]\s*+\d*+[a-z]?", power) and re.search("[a-z]", power):
        return f" to the {power}" if english else f"^({power})"
    return text.translate(_RAISED)


def fraction(above: str, below: str) -> str:
    """One that may follow a whole number."""
    return _FRACTIONS.get(f"{above}⁄{below}", f" {above}/{below}")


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
