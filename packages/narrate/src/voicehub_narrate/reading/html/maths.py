"""Formulas as an English reader says them: MathML, and raised text."""

import re
import unicodedata
import warnings
from itertools import pairwise
from xml.etree import ElementTree

from turbohtml import Element, Text

from voicehub import VoiceHubWarning
from voicehub_narrate.reading.html.tree import attribute, elements
from voicehub_text import maths

RAISED = str.maketrans("0123456789+-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻")
_MAX_DEPTH = 40
_PLACEHOLDER = re.compile(
    r"(?:alt(?:ernat(?:iv)?e)? ?text.*|no alt.*|math(?:ml)?|equation|formula|image)?", re.I
)
_TOKENS = {"mi", "mn", "mo", "mtext", "ms"}
_ROWS = {"math", "mrow", "mstyle", "mpadded", "semantics"}
_UNSEEN = {"annotation", "annotation-xml", "mphantom", "mspace"}
_INVISIBLE = dict.fromkeys(range(0x2061, 0x2065))  # "function application", "invisible times"
_NUMBERS = re.findall(r"\w+", "zero one two three four five six seven eight nine")
_PARTS = re.findall(r"\w+", "half third quarter fifth sixth seventh eighth ninth")
_FRACTIONS = {unicodedata.normalize("NFKC", sign): sign for sign in "½⅓⅔¼¾⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"}


class _TooHardError(Exception):
    """The formula has a form that has no words here."""


def formula_words(math: Element, language: str | None) -> str:
    """What is said for a `math` element.

    Raises:
        FormulaError: It cannot be read.
    """
    return maths.read_mathml(_as_xml(math, 0), language)


def _as_xml(element: Element, depth: int) -> ElementTree.Element:
    copy = ElementTree.Element(element.tag, {key: attribute(element, key) for key in element.attrs})
    for child in element.children if depth <= maths.MAX_DEPTH else ():
        if isinstance(child, Element):
            copy.append(_as_xml(child, depth + 1))
        elif isinstance(child, Text) and len(copy):
            copy[-1].tail = (copy[-1].tail or "") + child.data
        elif isinstance(child, Text):
            copy.text = (copy.text or "") + child.data
    return copy


def formula(math: Element, english: bool) -> str:
    """Its own alttext, or its reading, or else its symbols and a warning."""
    if not _PLACEHOLDER.fullmatch(attribute(math, "alttext").strip()):
        return attribute(math, "alttext")
    try:
        return " ".join(_said(math, english, 0).split())
    except _TooHardError:
        message = "A formula with no alttext is read as a row of its symbols."
        warnings.warn(message, VoiceHubWarning, stacklevel=1)
        for unseen in math.select("annotation, annotation-xml"):
            unseen.extract()
        return f" {' '.join(math.strings)} "


def raised(text: str, english: bool) -> str:
    """10<sup>3</sup> is not 103, nor 2<sup>n</sup> 2n."""
    if text in tuple("ikmnxy"):
        return f"^{text}"
    if re.fullmatch(r"\s*\d*[a-z]?\s*[-+−–]\s*\d*[a-z]?\s*", text) and re.search("[a-z]", text):
        return f" to the {text.strip()}" if english else f"^({text.strip()})"
    return text.translate(RAISED)


def fraction(above: str, below: str) -> str:
    """For <sup>1</sup>/<sub>2</sub>, which may follow a whole number."""
    return _FRACTIONS.get(f"{above}⁄{below}", f" {above}/{below}")


def _name(element: Element) -> str:
    return element.tag.rpartition(":")[2]


def _said(element: Element, english: bool, depth: int) -> str:
    name = _name(element)
    if name in _TOKENS:
        return element.text.translate(_INVISIBLE).strip()
    children = [child for child in elements(element) if _name(child) not in _UNSEEN]
    if depth > _MAX_DEPTH or (not children and element.text.strip()):
        raise _TooHardError
    parts = [_said(child, english, depth + 1) for child in children]
    for index, (left, right) in enumerate(pairwise(children) if name in _ROWS else ()):
        if (_name(left), _name(right)) == ("mn", "mn"):
            raise _TooHardError
        if (_name(left), _name(right)) == ("mn", "mfrac") and "".join(right.text.split()).isdigit():
            parts[index] += " and"
    if name in _ROWS:
        return " ".join(parts)
    if name == "mfenced":
        inside = ", ".join(parts)
        return f"{element.attrs.get('open', '(')}{inside}{element.attrs.get('close', ')')}"
    if not english or attribute(element, "linethickness").startswith("0"):
        raise _TooHardError
    return _worded(name, [" ".join(parts)] if name == "msqrt" else parts)


def _worded(name: str, parts: list[str]) -> str:
    match name, *map(_grouped, parts):
        case "mfrac", above, below if re.fullmatch("[1-9]/[2-9]", f"{above}/{below}"):
            part = _PARTS[int(below) - 2]
            part = part if above == "1" else "halves" if below == "2" else f"{part}s"
            return f"{_NUMBERS[int(above)]} {part}"
        case "mfrac", above, below:
            return f"{above} over {below}"
        case "msqrt", inside:
            return f"the square root of {inside}"
        case "mroot", inside, "3":
            return f"the cube root of {inside}"
        case "msup", base, "2" | "3" as power:
            return f"{base} {'squared' if power == '2' else 'cubed'}"
        case "msup", base, "′" | "'":
            return f"{base} prime"
        case "msup", base, power if any(map(str.isalnum, power)):
            return f"{base} to the {power}"
        case "msub", base, index:
            return f"{base} sub {index}"
        case "msubsup", base, index, power if base.isalnum():
            return _worded("msup", ["x", parts[2]]).replace("x", f"{base} sub {index}", 1)
    raise _TooHardError


def _grouped(part: str) -> str:
    """Brackets, at which a voice pauses, show how far "over" or a root reaches."""
    return f"({part})" if re.search(r" [-+−±] ", part) and part[0] != "(" else part
