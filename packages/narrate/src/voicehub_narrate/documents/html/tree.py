"""From markup to the tree that a browser would build."""

import re
from collections import defaultdict
from collections.abc import Iterator
from html import escape

import turbohtml
from turbohtml import Element, Text

from voicehub import InvalidInputError
from voicehub.internal import SPEECH_TAG
from voicehub_narrate.documents.blocks import Span
from voicehub_narrate.documents.html.elements import (
    BLOCKS,
    ELEMENTS,
    MACHINERY,
    UNCOUNTED,
    UNSHOWN,
    VOID,
)
from voicehub_narrate.documents.omissions import Passage
from voicehub_narrate.documents.tags import GIVEN

MAX_ATTRIBUTES, MAX_DEPTH = 1000, 200
#: Of elements that the parser makes and the file does not hold, beyond a few for each tag.
MAX_COPIES, _FEW = 500_000, 3
TAG = re.compile(r"""<(/?)([A-Za-z][\w:.-]*+)((?:"[^"<]*"|'[^'<]*'|[^<>])*+)>""")
_CDATA = re.compile(r"<!\[CDATA\[(.*?)(\]\]>|\Z)", re.DOTALL)
_END = "voicehub-end"
_GIVEN_TAG = re.compile(f"{GIVEN}[^>]*>?")
#: Left open, these would take the rest of the text with them.
_SWALLOWING = {*MACHINERY, *UNSHOWN, "dialog", "math", "nav", "select", "textarea"}
_FOREIGN = set(re.findall(r"\w+", "desc foreignobject math metadata style svg text title tspan"))
_FORMATTING = set(re.findall(r"\w+", "b big code em font i nobr s small strike strong tt u"))
#: Of SSML's tags, those that a page has no other use for.
_SPOKEN = {"break", "emphasis", "phoneme", "prosody", "say-as", "voice"}
_VALUE = re.compile(r""""[^"]*"|'[^']*'""")
_HIDES = re.compile(r"\shidden\b|display\s*:\s*none|line-through")
_NEEDS_NO_END = set(re.findall(r"\w+", "body dd dt head html li option p rp rt td th tr")) | VOID


def parse(html: str, name: str, *, is_prose: bool = False) -> Element:
    """The root element. Markup that would hide the rest of the text is refused.

    With `is_prose`, as in Markdown, such markup is text.
    """
    if is_prose:
        cut = html.rfind("-->") + 1
        html = html[:cut] + html[cut:].replace("<!--", "&lt;!--")
    html = _CDATA.sub(lambda found: escape(found[1]) if found[2] else "<!--", html)
    _check_size(html, name)
    last_end = {found[1].lower(): found.start() for found in re.finditer(r"</([\w:-]+)", html)}
    left_open: set[str] = set()
    in_alias = in_speak = False

    def as_html5(found: re.Match[str]) -> str:
        """HTML5 does not know XHTML's <title/>, a speech tag, or a model's <sigh>."""
        nonlocal in_alias, in_speak
        tag, rest = found[2].lower(), found[3]
        in_speak = not found[1] if tag == "speak" else in_speak
        if tag == "s" and in_speak and not is_prose:  # a sentence, and not struck text
            return "<br>"
        may_be_given = is_prose or tag == "mark"
        is_given = tag in _SPOKEN or (may_be_given and SPEECH_TAG.match(html, found.start()))
        if tag == "sub":
            is_given = in_alias if found[1] else "alias" in rest
            in_alias = is_given and not found[1]
        is_known = tag in ELEMENTS or tag in last_end or '"' in rest or rest.endswith("/")
        if is_given or not is_known:
            return GIVEN + escape(found[0][1:], quote=False)
        if rest[-2:] in ("/", " /", "\n/", '"/', "'/") and tag not in VOID:
            return f"<{tag}{rest[:-1]}></{tag}>"
        is_open = last_end.get(tag, -1) < found.start() and tag not in _NEEDS_NO_END
        if is_open and (tag in _SWALLOWING or _HIDES.search(rest)):
            if is_prose:
                return GIVEN + found[0][1:]
            left_open.add(tag)
        return found[0]

    text = f"{TAG.sub(as_html5, html)}<{_END}>"
    root = turbohtml.parse(text, allow_declarative_shadow_roots=False).find("html")
    end = root.find(_END) if root is not None else None
    if root is None or end is None:
        raise InvalidInputError(f"{name} has a tag, comment or script that is never closed.")
    for outer in end.ancestors:
        if isinstance(outer, Element) and outer.tag in left_open and outer.text.strip():
            raise InvalidInputError(f"{name} has a <{outer.tag}> that is never closed.")
    return root


def _check_size(html: str, name: str) -> None:
    """Refuse markup whose tree would cost far more than its length.

    HTML5 opens again, in each later paragraph, every <b> and the like that was left open.
    """
    left_open: defaultdict[str, dict[str, None]] = defaultdict(dict)
    size = copies = depth = 0
    for found in TAG.finditer(html):
        tag, rest = found[2].lower(), found[3]
        if len(rest) > MAX_ATTRIBUTES and len(_VALUE.sub("", rest).split()) > MAX_ATTRIBUTES:
            raise InvalidInputError(f"{name} has a tag with over {MAX_ATTRIBUTES:,} attributes.")
        if tag in BLOCKS and tag not in _NEEDS_NO_END and not rest.endswith("/"):
            depth = max(depth + (-1 if found[1] else 1), 0)
        if depth > 50 * MAX_DEPTH:  # the parser closes some by itself, so this is only a bound
            raise InvalidInputError(f"{name} is nested more than {MAX_DEPTH} deep.")
        if tag not in _FORMATTING:
            copies += max(size - _FEW, 0)
        elif not found[1] and rest not in left_open[tag] and not rest.endswith("/"):
            left_open[tag][rest], size = None, size + 1
        elif found[1] and left_open[tag]:
            left_open[tag].popitem()
            size -= 1
        if copies > MAX_COPIES:
            raise InvalidInputError(f"{name} leaves too many tags such as <b> and <font> open.")


def own_text(root: Element, prefix: str = "") -> Iterator[Passage]:
    """All the text in the tree, by no rule. Each place is `prefix` and a line."""
    line = 1
    for node in root.descendants:
        if isinstance(node, Element):
            line = node.source_line or line
        elif isinstance(node, Text):
            if not node.data.isspace():
                yield Passage(f"{prefix}line {line + lines_before(node.data)}", node.data)
            line += node.data.count("\n")


def text_spans(root: Element) -> dict[Text, Span]:
    """Where each text stands in all of the page's."""
    spans, length = {}, 0
    for node in root.descendants:
        if isinstance(node, Text) and not node.data.isspace():
            parent = node.parent
            if not (isinstance(parent, Element) and name_of(parent) in UNCOUNTED):
                own = sum(map(len, _GIVEN_TAG.sub("", node.data).split()))
                spans[node] = length, (length := length + own)
    return spans


def lines_before(text: str) -> int:
    """How many lines end before its first word."""
    return text.count("\n", 0, len(text) - len(text.lstrip()))


def name_of(element: Element) -> str:
    """Its tag, without the prefix that XHTML may give SVG's and MathML's."""
    name = element.tag.rpartition(":")[2].lower()
    return name if name in _FOREIGN else element.tag


def attribute(element: Element, name: str) -> str:
    return element.attr(name) or ""


def elements(parent: Element) -> list[Element]:
    return [child for child in parent.children if isinstance(child, Element)]
