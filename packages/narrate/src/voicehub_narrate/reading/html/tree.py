"""From markup to the tree that a browser would build."""

import re
from html import escape

import turbohtml
from turbohtml import Element

from voicehub import InvalidInputError
from voicehub_narrate.reading.html.elements import ELEMENTS, SILENT, VOID

#: Stands for the "<" of a tag that is for the narrator or the model, and so is text.
OPENING = "\ufdd0"
_TAG = re.compile(r"""<(/?)([A-Za-z][\w:.-]*+)((?:"[^"<]*"|'[^'<]*'|[^<>])*+)>""")
_CDATA = re.compile(r"<!\[CDATA\[(.*?)(\]\]>|\Z)", re.DOTALL)
_END = "voicehub-end"


def parse(html: str, name: str) -> Element:
    """The root element. Markup that would hide the rest of the text is refused."""
    closed = set(re.findall(r"</([\w:-]+)", html.lower()))

    def as_html5(found: re.Match[str]) -> str:
        """HTML5 does not know XHTML's <title/>, a direction, or a model's <sigh>."""
        tag, rest = found[2].lower(), found[3]
        is_known = tag in ELEMENTS or tag in closed or '"' in rest or rest.endswith("/")
        if tag in ("break", "voice") or not is_known:
            return OPENING + found[0][1:]
        if rest[-2:] in ("/", " /", "\n/", '"/', "'/") and tag not in VOID:
            return f"<{tag}{rest[:-1]}></{tag}>"
        return found[0]

    text = _CDATA.sub(lambda found: escape(found[1]) if found[2] else "<!--", html)
    text = f"{_TAG.sub(as_html5, text)}<{_END}>"
    root = turbohtml.parse(text, positions=False, allow_declarative_shadow_roots=False).find("html")
    end = root.find(_END) if root is not None else None
    if root is None or end is None:
        raise InvalidInputError(f"{name} has a tag, comment or script that is never closed.")
    for tag in sorted(SILENT - closed - {"head", "rp", "rt"}):
        if f"<{tag}" in text and any(element.text.strip() for element in root.find_all(tag)):
            raise InvalidInputError(f"{name} has a <{tag}> that is never closed.")
    return root


def attribute(element: Element, name: str) -> str:
    return element.attr(name) or ""


def elements(parent: Element) -> list[Element]:
    return [child for child in parent.children if isinstance(child, Element)]
