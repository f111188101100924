"""Gives parts of a page's text an id. Its markup is edited in place, so all else stays as it is."""

import html
import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from voicehub_narrate.documents.blocks import Span
from voicehub_narrate.documents.html.elements import UNCOUNTED, VOID
from voicehub_narrate.documents.html.tree import MAX_DEPTH
from voicehub_text.internal import rewrite

_REST = r"""(?:"[^"<]*+"|'[^'<]*+'|[^<>])*+"""
TOKEN = re.compile(
    r"<!--.*?(?:-->|\Z)|<!\[CDATA\[(?P<cdata>.*?)(?:\]\]>|\Z)|<[!?][^>]*+>?"
    rf"|<(?P<end>/?)(?P<tag>[A-Za-z][\w:.-]*+)(?P<rest>{_REST})>|(?P<text>[^<]++|<)",
    re.DOTALL,
)
ATTRIBUTE = re.compile(r"""(?<!\s)\s++([\w:.-]++)\s*+=\s*+("[^"]*+"|'[^']*+')""")
_CHARACTER = re.compile(r"&#?\w{1,32};|\S")
#: These look the same when they are closed and opened again.
_DIVISIBLE = set(re.findall(r"\w+", "a b big cite code em font i mark small span strong tt u"))
#: A <span> cannot stand in these.
_CLOSED = set(re.findall(r"\w+", "dl hgroup ol optgroup option ruby select textarea tr ul"))
_ENDS_ITS_LIKE = {"dd", "dt", "li", "p", "td", "th", "tr"}
_LONGEST_STANZA = 1500


@dataclass(eq=False, slots=True)
class _Element:
    tag: re.Match[str]
    name: str
    parent: "_Element | None"
    #: Its span in the page's text, and where its markup ends.
    first: int
    last: int = 0
    end: int = 0
    #: Whether it is SVG or MathML.
    is_foreign: bool = False
    has_text: bool = False
    has_break: bool = False

    def lineage(self) -> list["_Element"]:
        """Itself, and then outwards."""
        found, element = [self], self.parent
        while element:
            found.append(element)
            element = element.parent
        return found

    def takes_spans(self) -> bool:
        """Styles find the lines of verse as a stanza's children, so none may come between."""
        is_verse = self.has_break and not self.has_text and self.last - self.first < _LONGEST_STANZA
        return not (self.is_foreign or self.name in _CLOSED or is_verse)


class _Run(NamedTuple):
    """Text between two tags."""

    first: int
    token: re.Match[str]
    parent: _Element


class Page:
    """XHTML or SVG."""

    def __init__(self, markup: str) -> None:
        self._markup = TOKEN.sub(_without_cdata, markup) if "<![CDATA[" in markup else markup
        self._runs: list[_Run] = []
        #: What it has, less white space. A `Span` counts in this.
        self.text = "".join(self._read())
        self._characters: tuple[_Run | None, list[Span]] = None, []

    def _read(self) -> Iterator[str]:
        stack: list[_Element] = []
        length = 0
        for token in TOKEN.finditer(self._markup):
            parent, name = stack[-1] if stack else None, (token["tag"] or "").lower()
            name = name.rpartition(":")[2]
            if token["text"] and parent and parent.name not in UNCOUNTED:
                if text := "".join(html.unescape(token["text"]).split()):
                    self._runs.append(_Run(length, token, parent))
                    parent.has_text, length = True, length + len(text)
                    yield text
            elif name and (token["end"] or name in _ENDS_ITS_LIKE) and parent:
                # A page need not be well-formed: an end tag may be missing, or end nothing.
                reach = stack[-8:] if token["end"] else stack[-1:]
                names = [element.name for element in reversed(reach)]
                for _ in range(names.index(name) + 1 if name in names else 0):
                    closed = stack.pop()
                    closed.last, closed.end = length, token.end() if token["end"] else token.start()
            if name and not token["end"]:
                parent = stack[-1] if stack else None
                if parent and name == "br":
                    parent.has_break = True
                if name not in VOID and not token["rest"].endswith("/") and len(stack) <= MAX_DEPTH:
                    is_foreign = name in ("svg", "math") or bool(parent and parent.is_foreign)
                    stack.append(_Element(token, name, parent, length, is_foreign=is_foreign))
        for element in stack:
            element.last, element.end = length, len(self._markup)

    def marked(self, spans: Mapping[int, Span]) -> tuple[str, dict[int, tuple[int, str]]]:
        """Its markup, and for each key a rank on the page and the id of what holds that span.

        Spans share an id if their markup does not let them be parted, as in a table's row.
        """
        groups: list[tuple[int, int, list[int]]] = []
        for (start, end), key in sorted((self._widened(*span), key) for key, span in spans.items()):
            if groups and start < groups[-1][1]:
                start, before, keys = groups.pop()
                keys.append(key)
                groups.append((start, max(before, end), keys))
            else:
                groups.append((start, end, [key]))
        taken = set(re.findall(r"\bspoken-\d+", self._markup))
        fresh = (name for number in count(1) if (name := f"spoken-{number}") not in taken)
        edits: list[tuple[int, str]] = []
        ids: dict[int, tuple[int, str]] = {}
        for rank, (start, end, keys) in enumerate(groups):
            ids |= dict.fromkeys(keys, (rank, self._name(start, end, fresh, edits)))
        edits.sort(key=lambda edit: edit[0])
        return rewrite(self._markup, ((at, at, insertion) for at, insertion in edits)), ids

    def _run(self, at: int) -> _Run:
        return self._runs[bisect_right(self._runs, at, key=lambda run: run.first) - 1]

    def _around(self, start: int, end: int) -> tuple[_Element, list[_Element], list[_Element]]:
        """The smallest element with all of a span, and those in it at each end, inmost first."""
        left, right = (self._run(at).parent.lineage() for at in (start, end - 1))
        holder = left[-1]
        while left and right and left[-1] is right[-1]:
            holder, _ = left.pop(), right.pop()
        return holder, left, right

    def _widened(self, start: int, end: int) -> Span:
        holder, left, right = self._around(start, end)
        if not holder.takes_spans():
            return holder.first, holder.last
        whole = [element for element in (*left, *right) if element.name not in _DIVISIBLE]
        return min([start, *(one.first for one in whole)]), max([end, *(one.last for one in whole)])

    def _name(
        self, start: int, end: int, fresh: Iterator[str], edits: list[tuple[int, str]]
    ) -> str:
        """The id of an element that has just this span, which `edits` may have to make."""
        holder, left, right = self._around(start, end)
        if (holder.first, holder.last) == (start, end):
            if own := dict(ATTRIBUTE.findall(holder.tag["rest"])).get("id"):
                return str(own[1:-1])
            edits.append((holder.tag.end("tag"), f' id="{(name := next(fresh))}"'))
            return name
        opens, closes = self._character(start)[0], self._character(end - 1)[1]
        while left and left[0].first == start:
            opens = left.pop(0).tag.start()
        while right and right[0].last == end:
            closes = right.pop(0).end
        name = next(fresh)
        edits += [
            (opens, _between(left, f'<span id="{name}">')),
            (closes, _between(right, "</span>")),
        ]
        return name

    def _character(self, at: int) -> Span:
        """Where a character of the text stands in the markup."""
        run = self._run(at)
        if self._characters[0] is not run:
            found = _CHARACTER.finditer(self._markup, *run.token.span())
            spans = [one.span() for one in found for _ in html.unescape(one[0]).strip()]
            self._characters = run, spans
        return self._characters[1][min(at - run.first, len(self._characters[1]) - 1)]


def _without_cdata(token: re.Match[str]) -> str:
    """A script's or a style sheet's stays, since some readers take a page for HTML."""
    before = token.string[max(token.start() - 200, 0) : token.start()].rpartition("<")[2]
    is_text = token["cdata"] is not None and not before.startswith(("script", "style"))
    return html.escape(token["cdata"], quote=False) if is_text else token[0]


def _between(elements: list[_Element], tag: str) -> str:
    """A tag, with these elements closed before it, and opened again after it without their ids."""
    ends = (f"</{element.tag['tag']}>" for element in elements)
    starts = (ATTRIBUTE.sub(_unless_an_id, element.tag[0]) for element in reversed(elements))
    return "".join([*ends, tag, *starts])


def _unless_an_id(attribute: re.Match[str]) -> str:
    return "" if attribute[1] in ("id", "name") else attribute[0]
