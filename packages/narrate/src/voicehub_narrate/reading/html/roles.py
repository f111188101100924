"""What an element is for: the book, a note, a mark, or something around the book."""

import re

from turbohtml import Element

from voicehub_narrate.reading.html.elements import BLOCKS
from voicehub_narrate.reading.html.tree import attribute, elements
from voicehub_narrate.reading.omissions import (
    CONTENTS,
    COPYRIGHT,
    GUTENBERG,
    INDEX,
    LINE_NUMBERS,
    NOTE_MARKS,
    PAGE_NUMBERS,
)

MENUS = "the page's menus and buttons"
MATTER = {
    **dict.fromkeys(("toc", "toc-brief", "landmarks", "page-list", "loi", "lot"), CONTENTS),
    "colophon": "the colophon",
    "copyright-page": COPYRIGHT,
    "imprint": "the imprint",
    "index": INDEX,
}
_NOTES = {"footnote", "footnotes", "endnote", "endnotes", "rearnote", "rearnotes"}
_MENU_ROLES = {"navigation", "banner", "contentinfo", "search", "menu", "menubar", "toolbar"}
_LINE_CLASSES = {"lnum", "linenum", "lineno", "linenos", "line-number", "linenumber"}
_CONTROL_CLASSES = {"headerlink", "mw-editsection", "skip-link"}
# The class "pagebreak" is no mark: it is put on chapters.
_PAGE = re.compile(r"\bpagebreak\b.*\||\|.*\bpagenum\b")
_MARK = re.compile(r"\b(?:noteref|backlink)\b|\|.*\b(?:footnote-(?:back)?ref|fnanchor)\b")
#: More characters than this are words, whatever their element claims.
_LONGEST_MARK = 16
_LINKED_MARK = re.compile(r"\[\w{1,4}\]|[\[(]?[⁰¹²³⁴-⁹*†‡↩\ufe0e]+[\])]?")
# A number that touches the end of a clause is a mark, but not in "p.15" or "ft.²".
_CLAUSE_END = re.compile(
    r"(?:[^\W\d]|\d{4}|[)\]])(?<!\b[pm])(?<!\b(?:pp|no|ch|eq|ft|in|cm|mm|km|yd|mi))"
    r"(?<!\b(?:fig|vol|sec|art))[.,;:!?”’\"»]{1,3}$",
    re.IGNORECASE,
)


def roles(element: Element) -> set[str]:
    declared = f"{attribute(element, 'epub:type')} {attribute(element, 'role')}"
    return {role.removeprefix("doc-") for role in declared.split()}


def classes(element: Element) -> set[str]:
    return set(attribute(element, "class").lower().split())


def display(element: Element) -> str:
    found = re.search(r"\bdisplay\s*:\s*([\w-]+)", attribute(element, "style"))
    return "none" if "hidden" in element.attrs else found[1] if found else ""


def matter(element: Element) -> str:
    """What a block element is, if it says that it is not the book."""
    if declared := sorted(roles(element) & MATTER.keys()):
        return MATTER[declared[0]]
    names = {*classes(element), attribute(element, "id").lower()}
    if "pg-boilerplate" in names:
        return GUTENBERG
    return CONTENTS if "toc" in names and _is_links(element) else ""


def is_note(element: Element) -> bool:
    if roles(element) & _NOTES:
        return True
    # On a link or a span, such a class is the note's mark.
    names = _NOTES | {"references"} if element.tag == "ol" else _NOTES
    return element.tag in BLOCKS and bool(classes(element) & names)


def declared_mark(element: Element, text: str) -> str:
    """The kind of mark that an element with this text plainly is. These are never spoken."""
    claims = f"{' '.join(roles(element))}|{attribute(element, 'class')}"
    if len(text) <= _LONGEST_MARK:
        if _PAGE.search(claims):
            return PAGE_NUMBERS
        if _MARK.search(claims):
            return NOTE_MARKS
    is_linked = "#" in attribute(element, "href") and _LINKED_MARK.fullmatch(text)
    return NOTE_MARKS if is_linked else ""


def likely_mark(element: Element, text: str, before: str) -> str:
    """The same for what only looks like a mark or a control, after the text `before`."""
    names, is_link = classes(element), "#" in attribute(element, "href")
    if names & _LINE_CLASSES and re.fullmatch(r"[\d\s\[\]().]+", text):
        return LINE_NUMBERS
    if names & _CONTROL_CLASSES or (is_link and text in ("¶", "#", "↑", "^")):
        return MENUS
    if element.tag in ("span", "i", "a") and attribute(element, "aria-hidden") == "true":
        return MENUS
    is_number = (is_link or element.tag == "sup") and re.fullmatch(r"[\d⁰¹²³⁴-⁹]{1,3}", text)
    return NOTE_MARKS if is_number and _CLAUSE_END.search(before) else ""


def menus(root: Element) -> set[Element]:
    """The parts of a web page that are around its article."""
    found = set(root.select("nav, button, select, dialog"))
    found |= {element for element in root.select("[role]") if roles(element) & _MENU_ROLES}
    articles = root.select("main, [role=main]") or root.select("article")
    for element in root.select("header, footer, aside"):
        if element.closest("main, article, section, blockquote, figure") is None:
            is_beside = bool(articles) and element.tag != "header"
            if (is_beside or _is_links(element)) and not is_note(element):
                found.add(element)
    if len(articles) == 1 and articles[0].tag != "article":
        inner = articles[0]
        has_title = inner.find("h1") is not None
        while isinstance(outer := inner.parent, Element) and inner.tag != "body":
            for other in elements(outer):
                is_title = not has_title and (other.tag == "h1" or other.find("h1") is not None)
                if other != inner and not is_title and not is_note(other):
                    found.add(other)
            inner = outer
    # A button that opens a section may hold its heading.
    return {item for item in found if item.closest("h1, h2, h3, h4, h5, h6") in (None, item)}


def _is_links(element: Element) -> bool:
    linked = sum(len("".join(link.text.split())) for link in element.select("a[href]"))
    return 2 * linked > len("".join(element.text.split()))
