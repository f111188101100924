"""Word's equations as MathML, which is what formulas are read from."""

import re
from collections.abc import Callable
from xml.etree.ElementTree import Element

from voicehub_narrate.documents.formats.docx.elements import is_on
from voicehub_narrate.documents.formats.docx.symbols import inserted
from voicehub_text.internal import FormulaError

_TOKEN = re.compile(r"\d+(?:\.\d+)?|[^\W\d_]+|\S")
# Other letters side by side are factors.
_NAME = re.compile(r"sin|cos|tan|cot|sec|csc|log|lg|ln|lim|exp|max|min|det|mod|\w{4,}")
#: The element that each form becomes, and its parts in that element's order.
_FORMS = {
    "f": ("mfrac", "num", "den"),
    "sSub": ("msub", "e", "sub"),
    "sSup": ("msup", "e", "sup"),
    "sSubSup": ("msubsup", "e", "sub", "sup"),
    "func": ("mrow", "fName", "e"),
    "limLow": ("munder", "e", "lim"),
    "limUpp": ("mover", "e", "lim"),
}
#: The sign that is set over or under, unless another is given.
_MARKS = {"acc": "^", "bar": "¯", "groupChr": "⏟"}


def as_mathml(equation: Element, is_left_out: Callable[[Element], bool]) -> Element:
    """`is_left_out` is asked once about each element that is reached.

    Raises:
        FormulaError: It holds a symbol that only its font knows.
    """
    return _node("math", _Converter(is_left_out).row(equation))


def _node(tag: str, *children: Element, text: str | None = None) -> Element:
    element = Element(tag)
    element.extend(children)
    element.text = text
    return element


def _tokens(text: str) -> list[Element]:
    return [
        _node("mn" if token[0].isdigit() else "mi" if token.isalpha() else "mo", text=token)
        for found in _TOKEN.findall(text.replace("&", ""))  # "&" only lines up the rows
        for token in (found if found.isalpha() and not _NAME.fullmatch(found) else [found])
    ]


def _setting(element: Element, name: str, default: str) -> str:
    found = element.find(f"{element.tag}Pr/{name}")
    return default if found is None else found.get("val", "")


class _Converter:
    def __init__(self, is_left_out: Callable[[Element], bool]) -> None:
        self._is_left_out = is_left_out

    def row(self, parent: Element | None) -> Element:
        row = Element("mrow")
        for child in () if parent is None else parent:
            if child.tag.endswith("Pr") or self._is_left_out(child):
                continue
            if child.tag == "r" and not is_on(child.find("rPr/nor")):
                row.extend(_tokens(self._text(child)))
            else:
                row.append(self._form(child))
        return row

    def _text(self, element: Element) -> str:
        if element.tag == "sym":
            if (symbol := inserted(element.get("char", ""), element.get("font", ""))) is None:
                raise FormulaError("has a symbol of an unknown font")
            return symbol
        kept = (self._text(child) for child in element if not self._is_left_out(child))
        return element.text or "" if element.tag == "t" else "".join(kept)

    def _form(self, element: Element) -> Element:
        def part(name: str) -> Element:
            return self.row(element.find(name))

        def parts(parent: Element, tag: str) -> list[Element]:
            return [_node(tag, self.row(one)) for one in parent.findall("e")]

        match element.tag:
            case "r":
                return _node("mtext", text=self._text(element))
            case tag if tag in _FORMS:
                node = _node(_FORMS[tag][0], *map(part, _FORMS[tag][1:]))
                if _setting(element, "type", "") == "noBar":
                    node.set("linethickness", "0")
                return node
            case tag if tag in _MARKS:
                is_over = tag == "acc" or _setting(element, "pos", "bot") == "top"
                mark = _node("mo", text=_setting(element, "chr", _MARKS[tag]))
                return _node("mover" if is_over else "munder", part("e"), mark)
            case "rad":
                inside, degree = part("e"), part("deg")
                return _node("mroot", inside, degree) if len(degree) else _node("msqrt", inside)
            case "nary":
                sign = _node("mo", text=_setting(element, "chr", "∫"))
                return _node("mrow", _scripted(sign, part("sub"), part("sup")), part("e"))
            case "sPre":
                scripts = _scripted(Element("mrow"), part("sub"), part("sup"))
                return _node("mrow", scripts, part("e"))
            case "d":
                row = _node("mrow", *_tokens(_setting(element, "begChr", "(")))
                for index, inside in enumerate(parts(element, "mrow")):
                    row.extend(_tokens(_setting(element, "sepChr", "|")) if index else ())
                    row.append(inside)
                row.extend(_tokens(_setting(element, "endChr", ")")))
                return row
            case "eqArr":
                return _node("mtable", *(_node("mtr", cell) for cell in parts(element, "mtd")))
            case "m":
                rows = (_node("mtr", *parts(one, "mtd")) for one in element.findall("mr"))
                return _node("mtable", *rows)
        return self.row(element)


def _scripted(base: Element, below: Element, above: Element) -> Element:
    tag = "m" + ("sub" if len(below) else "") + ("sup" if len(above) else "")
    return base if tag == "m" else _node(tag, base, *(one for one in (below, above) if len(one)))
