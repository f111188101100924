"""A row of MathML as the eye sees it: without its wrappers, and with whole numbers and words."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from xml.etree.ElementTree import Element

from voicehub_text.maths.words import FUNCTIONS

TOKENS = {"mi", "mn", "mo", "mtext", "ms"}
_WRAPPERS = {"math", "mrow", "mstyle", "mpadded", "semantics", "mtd"}
_UNSEEN = {"annotation", "annotation-xml", "mphantom", "none", "maligngroup", "malignmark"}
# Such as "function application" and "invisible times", and brackets that Word does not show.
_PLAIN = {**dict.fromkeys([*map(ord, "\u200b〖〗"), *range(0x2061, 0x2065)]), ord("∣"): "|"}
_NUMBER = re.compile(r"[$€£]|[$€£]?\.?\d[\d.,]{0,100}")
_WORD = re.compile(r"(?=.*[aeiou])[A-Za-z][a-z]{3,}")


def name_of(element: Element) -> str:
    """Without its namespace or prefix."""
    return element.tag.rpartition("}")[2].rpartition(":")[2]


def text_of(element: Element) -> str:
    """A token's text; empty for any other element."""
    is_token = name_of(element) in TOKENS
    return "".join(element.itertext()).translate(_PLAIN).strip() if is_token else ""


def row_of(elements: Iterable[Element]) -> list[Element]:
    """What these elements show, side by side."""
    row: list[Element] = []
    for is_letter, run in groupby(_shown(elements), _is_letter):
        letters = list(run)
        word = "".join(map(text_of, letters))
        is_upright = all(letter.get("mathvariant") == "normal" for letter in letters)
        is_word = is_letter and (is_upright or word in FUNCTIONS or _WORD.fullmatch(word))
        row += [token("mi", word, mathvariant="normal")] if is_word else letters
    return _with_whole_numbers(row)


def token(name: str, text: str, **attributes: str) -> Element:
    """An element that holds only text."""
    element = Element(name, attributes)
    element.text = text
    return element


def _is_letter(element: Element) -> bool:
    return name_of(element) == "mi" and bool(re.fullmatch("[A-Za-z]", text_of(element)))


def _shown(elements: Iterable[Element]) -> Iterator[Element]:
    for element in elements:
        name = name_of(element)
        if name in _WRAPPERS or (name == "menclose" and "box" in element.get("notation", "")):
            yield from _shown(_content(element))
        elif name == "mfenced":
            separator = token("mo", element.get("separators", ",").strip()[:1])
            inside = [part for child in element for part in (separator, child)][1:]
            opener, closer = element.get("open", "("), element.get("close", ")")
            yield from _shown([token("mo", opener), *inside, token("mo", closer)])
        elif name == "mspace":
            if element.get("linebreak") == "newline" or element.get("width") in ("1em", "2em"):
                yield token("mo", ",")
        elif name not in _UNSEEN and (name not in TOKENS or text_of(element)):
            yield element


def _content(wrapper: Element) -> Iterator[Element]:
    """Its children, and any text that stands loose among them."""
    yield token("mi", wrapper.text or "")
    for child in wrapper:
        yield from (child, token("mi", child.tail or ""))


def _with_whole_numbers(row: list[Element]) -> list[Element]:
    """Converters cut "$1,000.50" at each mark. Between brackets, a comma parts two numbers."""
    texts, depth = [*map(text_of, row), ""], 0
    joined: list[Element] = []
    for element, text, following in zip(row, texts, texts[1:], strict=False):
        depth += (text in ("(", "[", "{")) - (text in (")", "]", "}"))
        last = text_of(joined[-1]) if joined else ""
        if text == "," and name_of(element) != "mn":
            goes_on = not depth and bool(re.fullmatch(r"\d{3}(?:\.\d+)?", following))
        else:
            goes_on = bool(text and re.fullmatch(r"[.,]?[\d.]*", text))
        if goes_on and _NUMBER.fullmatch(last):
            joined[-1] = token("mn", last + text)
        else:
            joined.append(element)
    return joined
