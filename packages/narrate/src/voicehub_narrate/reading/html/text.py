"""The words of a page, as blocks."""

import posixpath
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from urllib.parse import unquote

from turbohtml import Element, Text

from voicehub import InvalidInputError
from voicehub_narrate.reading.blocks import Block
from voicehub_narrate.reading.html import maths, roles
from voicehub_narrate.reading.html.elements import BLOCKS, HEADINGS, SILENT
from voicehub_narrate.reading.html.lists import label
from voicehub_narrate.reading.html.tree import OPENING, attribute, elements
from voicehub_narrate.reading.omissions import NOTE_MARKS, Omissions

MAX_DEPTH = 200
_DIRECTION_IN_CODE = re.compile(r"<(?=/?(?:break|voice)\b)", re.IGNORECASE)
_NOTE_LABEL = re.compile(r"[\[(]?(?:\d{1,3}\b|[*†‡])")
_LIST_STYLES = {"lower-alpha": "a", "upper-alpha": "A", "lower-roman": "i", "upper-roman": "I"}


def link_target(page: str, href: str) -> str:
    """Where a link in `page` leads: "PAGE#ANCHOR", or "PAGE#" for the top."""
    path, _, anchor = href.partition("#")
    member = posixpath.join(posixpath.dirname(page), unquote(path)) if path else page
    return f"{posixpath.normpath(member)}#{unquote(anchor)}"


@dataclass(frozen=True, slots=True)
class _Within:
    """What the open elements make of the text inside them."""

    level: int = 0
    matter: str = ""
    note: bool = False
    code: bool = False
    raised: bool = False


class PageReader:
    """Reads the pages of one book in turn, since a note may be on another page than its mark."""

    def __init__(self, name: str, omissions: Omissions, language: str = "") -> None:
        self._name, self._omissions = name, omissions
        self._english = language.lower().startswith("en") or not language
        self._cited: set[str] = set()
        self._blocks: list[Block] = []
        self._page = ""
        self._menus: Collection[Element] = ()
        #: For each open list: the next number, the step, and the kind of label.
        self._lists: list[tuple[int, int, str] | None] = []
        # The block that is being gathered.
        self._parts: list[str] = []
        self._anchors: list[str] = []
        self._cites: list[str] = []
        self._notes: list[Block] = []
        self._label, self._opens_with_mark = "", False

    def read(
        self, root: Element, page: str = "page", menus: Collection[Element] = ()
    ) -> list[Block]:
        """Anchors at the end of a page, or on one that is only a picture, go to the next."""
        self._blocks, self._page, self._menus = [], page, menus
        self._anchors.append(link_target(page, ""))
        self._element(root, _Within(), 0)
        return self._blocks

    def _element(self, element: Element, outer: _Within, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise InvalidInputError(f"{self._name} is nested more than {MAX_DEPTH} deep.")
        tag, has_attributes = element.tag, bool(element.attrs)
        display = roles.display(element) if has_attributes else ""
        if tag in BLOCKS:
            self._flush(outer)
        if has_attributes:
            names = filter(None, (attribute(element, "id"), attribute(element, "name")))
            self._anchors += (f"{self._page}#{name}" for name in names)
        if tag == "br" or display == "block":
            self._parts.append("\n")
        if display == "none" or tag in SILENT or self._is_set_aside(element, outer):
            return
        if tag.rpartition(":")[2] == "math":
            self._parts.append(maths.formula(element, self._english))
            return
        within = self._within(element, outer)
        self._begin(element)
        start, blocks = len(self._parts), len(self._blocks)
        for child in element.children:
            if isinstance(child, Text):
                self._text(child.data, within)
            elif isinstance(child, Element):
                self._element(child, within, depth + 1)
        if (has_attributes or tag == "sup") and blocks == len(self._blocks):
            self._drop_if_mark(element, start)
        if tag == "ruby" and not "".join(self._parts[start:]).strip():
            self._parts += (reading.text for reading in element.find_all("rt"))  # over a picture
        elif tag in ("ol", "ul"):
            self._lists.pop()
        if tag in BLOCKS:
            self._flush(within)

    def _is_set_aside(self, element: Element, outer: _Within) -> bool:
        """Take a button or a note out of the middle of a paragraph."""
        if element.tag in BLOCKS or self._omissions.keep_all:
            return False
        if element in self._menus:
            self._omissions.add(roles.MENUS, element.text)
            return True
        if element.tag == "span" and not outer.note and roles.is_note(element):
            text = element.text.replace(OPENING, "<").strip()
            self._notes.append(Block(text, matter=outer.matter, note=True))
            return True
        return False

    def _within(self, element: Element, outer: _Within) -> _Within:
        tag = element.tag
        if tag in ("code", "sup"):
            return replace(outer, code=True) if tag == "code" else replace(outer, raised=True)
        if tag not in BLOCKS or not (element.attrs or tag in HEADINGS or element in self._menus):
            return outer
        menu = roles.MENUS if element in self._menus else ""
        return replace(
            outer,
            level=outer.level or HEADINGS.get(tag, 0),
            matter=outer.matter or roles.matter(element) or menu,
            note=outer.note or roles.is_note(element),
        )

    def _begin(self, element: Element) -> None:
        tag = element.tag
        if tag == "img" and re.fullmatch(r"\W?[^\W\d]", attribute(element, "alt")):
            self._parts.append(attribute(element, "alt"))  # an ornamented first letter
        elif tag in ("td", "th"):
            while self._parts and not self._parts[-1].strip():
                self._parts.pop()
            if self._parts:
                last = self._parts[-1] = self._parts[-1].rstrip()
                self._parts.append(" " if last[-1] in ",.;:!?" else ", ")
        elif tag == "sup":
            _join_fraction(element)
        elif tag in ("ol", "ul"):
            self._lists.append(_counting(element) if tag == "ol" else None)
        elif tag == "li" and self._lists and (counting := self._lists[-1]):
            number, step, kind = counting
            if (value := _number(element.attr("value") or str(number))) is not None:
                self._label, self._lists[-1] = f"{label(value, kind)}. ", (value + step, step, kind)

    def _text(self, text: str, within: _Within) -> None:
        if within.code:  # there a direction is shown, and not given
            text = _DIRECTION_IN_CODE.sub("< ", text)
        if within.raised and OPENING not in text:
            text = maths.raised(text, self._english)
        self._parts.append(text.replace(OPENING, "<"))

    def _drop_if_mark(self, element: Element, start: int) -> None:
        text = "".join(self._parts[start:]).strip()
        before = "".join(part[-12:] for part in self._parts[max(start - 4, 0) : start])
        kind = roles.declared_mark(element, text)
        if not kind and not self._omissions.keep_all:
            kind = roles.likely_mark(element, text, before)
        if not kind:
            return
        del self._parts[start:]
        self._omissions.add(kind, text)
        if kind == NOTE_MARKS and not before.strip() and start <= 4:
            self._opens_with_mark = True  # a note's label, which leads back to the text
        elif kind == NOTE_MARKS:
            links = [element, *element.find_all("a")]
            hrefs = filter(None, (attribute(link, "href") for link in links))
            if "backlink" not in roles.roles(element):
                self._cites += (link_target(self._page, href) for href in hrefs)

    def _flush(self, within: _Within) -> None:
        text, self._parts = "".join(self._parts).strip(), []
        if text:
            is_labelled = self._opens_with_mark or _NOTE_LABEL.match(self._label + text)
            is_cited = not within.level and not self._cited.isdisjoint(self._anchors)
            block = Block(self._label + text, within.level, matter=within.matter)
            block.note = within.note or bool(is_labelled and is_cited)
            block.anchors, block.cites = tuple(self._anchors), tuple(self._cites)
            self._blocks.append(block)
            self._cited.update(() if block.note else self._cites)
            self._anchors, self._cites, self._label, self._opens_with_mark = [], [], "", False
        self._blocks += self._notes
        self._notes = []


def _number(text: str) -> int | None:
    return int(text) if re.fullmatch(r"[0-9]{1,9}", text) else None


def _counting(ol: Element) -> tuple[int, int, str] | None:
    style = re.search(r"(?:lower|upper)-\w+", attribute(ol, "style").replace("latin", "alpha"))
    kind = _LIST_STYLES.get(style[0], "1") if style else attribute(ol, "type")
    step = -1 if "reversed" in ol.attrs else 1
    first = sum(item.tag == "li" for item in elements(ol)) if step < 0 else 1
    start = _number(ol.attr("start") or str(first))
    return None if start is None else (start, step, kind)


def _join_fraction(sup: Element) -> None:
    """<sup>1</sup>/<sub>2</sub> is one number, and no power."""
    slash = sup.next_sibling
    if isinstance(slash, Text) and slash.data in ("/", "⁄"):
        sub = slash.next_sibling
        if isinstance(sub, Element) and sub.tag == "sub" and (sup.text + sub.text).isdecimal():
            slash.data = maths.fraction(sup.text, sub.text)
            sup.clear()
            sub.clear()
