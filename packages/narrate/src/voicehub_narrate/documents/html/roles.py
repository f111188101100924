"""What an element's markup says that it is: the book, a note, or something around the book."""

import re

from turbohtml import Element

from voicehub_narrate.documents.html.elements import BOXES, UNSHOWN
from voicehub_narrate.documents.html.tree import attribute, elements, name_of
from voicehub_narrate.documents.omissions import (
    CONTENTS,
    COPYRIGHT,
    GUTENBERG,
    HIDDEN,
    INDEX,
    LINE_NUMBERS,
    PAGE_NUMBERS,
    STRUCK,
)

MENUS = "the page's menus"
MATTER = {
    **dict.fromkeys(("toc", "toc-brief", "landmarks", "page-list", "loi", "lot"), CONTENTS),
    "colophon": "the colophon",
    "copyright-page": COPYRIGHT,
    "imprint": "the imprint",
    "index": INDEX,
}
NOTES = {"footnote", "footnotes", "endnote", "endnotes", "rearnote", "rearnotes"}
_MENU_ROLES = {"navigation", "search", "menu", "menubar", "toolbar"}
_LINE_CLASSES = {"lnum", "linenum", "lineno", "linenos", "line-number", "linenumber"}
_CONTROL_CLASSES = {"headerlink", "mw-editsection", "skip-link"}
_CODE = {"code", "highlight", "mermaid", "programlisting", "sourcecode"}
_HOLDS_CODE = "pre > code, .highlight > pre > span"
_OWN_TEXT = "blockquote, h1, h2, h3"
_REFERENCES = {"bibliography", "biblioentry", "csl-bib-body"}
# A font draws these elements' letters as one picture.
_ICON = re.compile(r"\bmaterial-(?:icons|symbols)")
_DISPLAY = re.compile(r"\bdisplay\s*:\s*([\w-]+)")
_STRUCK = re.compile(r"\btext-decoration[\w-]*\s*:[^;]{0,60}line-through")
_PAGE_NUMBER = re.compile(r"\W*(?:(?:p|pg|page)\W*)?(?:\w?\d{1,5}\w?|[ivxlc]{1,9})\W*", re.I)
#: The most characters of a number, a mark or a control. More are words, whatever they claim.
LONGEST_SIGN = 40


def roles(element: Element) -> set[str]:
    declared = f"{attribute(element, 'epub:type')} {attribute(element, 'role')}"
    return {role.removeprefix("doc-") for role in declared.split()}


def classes(element: Element) -> set[str]:
    return set(attribute(element, "class").lower().split())


def display(element: Element) -> str:
    found = _DISPLAY.search(attribute(element, "style"))
    return found[1].lower() if found else ""


def unshown(element: Element) -> str:
    """Why an element's text is not among what a browser shows, if it is not."""
    tag = name_of(element)
    if tag in UNSHOWN and "shadowrootmode" not in element.attrs:
        return UNSHOWN[tag]
    if tag == "dialog" and "open" not in element.attrs:
        return HIDDEN
    if not element.attrs or tag in ("html", "body"):  # a script shows a page that hides itself
        return ""
    if _STRUCK.search(attribute(element, "style")):
        return STRUCK
    names = classes(element)
    if "mwe-math-mathml-a11y" in names:  # Wikipedia shows a picture of this formula
        return ""
    if "katex-html" in names or any(name.startswith("mwe-math-fallback") for name in names):
        return "drawings of formulas that are read"
    is_hidden = "hidden" in element.attrs and attribute(element, "hidden") != "until-found"
    shown_as = display(element)
    return HIDDEN if shown_as == "none" or (is_hidden and not shown_as) else ""


def furniture(element: Element, text: str, keep_all: bool) -> str:
    """The kind of number or control that an element with this text says that it is."""
    names = classes(element)
    # The class "pagebreak" is no number: it is put on chapters.
    if ("pagebreak" in roles(element) or "pagenum" in names) and _PAGE_NUMBER.fullmatch(text):
        return PAGE_NUMBERS
    if keep_all:
        return ""
    if names & _LINE_CLASSES and re.fullmatch(r"[\d\s\[\]().]+", text):
        return LINE_NUMBERS
    is_sign = "#" in attribute(element, "href") and text in ("¶", "#", "↑", "^")
    is_control = names & _CONTROL_CLASSES or _ICON.search(attribute(element, "class"))
    return MENUS if is_sign or is_control else ""


def matter(element: Element) -> str:
    """What a block element is, if it says that it is not the book."""
    if declared := sorted(roles(element) & MATTER.keys()):
        return MATTER[declared[0]]
    names = {*classes(element), attribute(element, "id").lower()}
    if "pg-boilerplate" in names:
        return GUTENBERG
    return CONTENTS if "toc" in names and _linked(element) > 0.5 else ""


def kinds(element: Element) -> set[str]:
    """Which of those that a listener may skip a block element is.

    A bare <pre> is often a poem, and a <figure> with no picture a quotation.
    """
    found, names = set(), classes(element) | roles(element) | {attribute(element, "data-type")}
    if element.tag in ("pre", "figure") and (names & _CODE or element.select_one(_HOLDS_CODE)):
        found.add("code")
    table = element.find("table") if element.tag == "figure" else element
    if table is not None and table.tag == "table" and has_columns(table):
        found.add("tables")
    is_figure = (element.tag == "figure" or "figure" in names) and not found
    if is_figure and element.select_one("img, svg") and not element.select_one(_OWN_TEXT):
        found.add("figures")
    if names & _REFERENCES:
        found.add("references")
    return found


def is_note(element: Element) -> bool:
    return bool(roles(element) & NOTES)


def menus(root: Element) -> set[Element]:
    """A web page's navigation, and a site's header or footer that is nothing but links."""
    found = set(root.select("nav"))
    found |= {element for element in root.select("[role]") if roles(element) & _MENU_ROLES}
    for element in root.select("header, footer, [role=banner], [role=contentinfo]"):
        is_the_sites = element.closest("main, article, section, blockquote, figure") is None
        if is_the_sites and _linked(element) == 1 and element.find("h1") is None:
            found.add(element)
    return {element for element in found if element.select_one("main, article") is None}


def _linked(element: Element) -> float:
    """The share of its letters that are in links."""
    linked = "".join(link.text for link in element.select("a[href]"))
    return sum(map(str.isalnum, linked)) / max(sum(map(str.isalnum, element.text)), 1)


def gap(element: Element, tag: str) -> str:
    """What parts an element's text from that on either side."""
    is_a_line = tag == "text" or (tag == "tspan" and not {"y", "dy"}.isdisjoint(element.attrs))
    if tag == "br" or is_a_line or (element.attrs and display(element) == "block"):
        return "\n"
    return " " if tag in BOXES else ""


def has_columns(table: Element) -> bool:
    """Whether it holds values, and is not only there to lay out the page."""
    if table.select_one("table, h1, h2, h3") is not None or "presentation" in roles(table):
        return False
    rows = table.select("tr")
    return len(rows) > 1 and (table.find("th") is not None or len(elements(rows[0])) > 2)
