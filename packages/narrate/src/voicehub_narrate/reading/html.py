"""The words of an HTML or XHTML page. Markdown and EPUB are both read through this."""

import re
from collections.abc import Mapping
from html.parser import HTMLParser

from voicehub import InvalidInputError
from voicehub_narrate.reading.blocks import Block

MAX_DEPTH = 200

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
BLOCKS = {
    *_HEADINGS,
    *re.findall(
        r"\w+",
        "address article aside blockquote body caption center dd details div dl dt figcaption "
        "figure footer header hr html li main nav ol p pre section summary table tbody tfoot "
        "thead tr ul",
    ),
}
_SILENT = set(re.findall(r"\w+", "audio head iframe rp rt script style svg template title video"))
_VOID = set(re.findall(r"\w+", "area base br col embed hr img input link meta source track wbr"))
#: A tag of any other name is the model's, such as <sigh>.
ELEMENTS = {
    *BLOCKS,
    *_SILENT,
    *_VOID,
    *re.findall(
        r"\w+",
        "a abbr b bdi bdo big cite code colgroup del dfn em font i ins kbd mark picture q ruby s "
        "samp small span strike strong sub sup td th time tt u var",
    ),
}
# Their end tags may be left out.
_UNNESTED = {"p", "li", "dd", "dt", "td", "th", "tr"}
_DIRECTIONS = ("break", "voice")
_UNREAD_ROLES = re.compile(r"\b(?:noteref|backlink|pagebreak)\b|\bfootnote-(?:back)?ref\b")
_RAISED = str.maketrans("0123456789+-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻")
_END = "voicehub-end"


def read_html(html: str, name: str, chapters: Mapping[str, str] | None = None) -> list[Block]:
    """`chapters` has the titles of those that start in this page, by element id or by ""."""
    reader = _Reader(name, chapters or {})
    try:
        # Not `close`, which takes quadratic time over tags that never end.
        reader.feed(f"{html}<{_END}>")
    except AssertionError as error:  # how the parser refuses a declaration
        raise InvalidInputError(f"{name} has markup that cannot be read: {error}") from None
    if not reader.ended:
        raise InvalidInputError(f"{name} has a tag, comment or script that is never closed.")
    return reader.blocks


class _Reader(HTMLParser):
    def __init__(self, name: str, chapters: Mapping[str, str]) -> None:
        super().__init__()
        self.blocks: list[Block] = []
        self.ended = False
        self._name, self._chapters = name, chapters
        self._chapter = chapters.get("")
        self._open: list[str] = []
        #: The depth of the element whose content is not spoken.
        self._silent: int | None = None
        self._parts: list[str] = []
        self._numbers: list[int | None] = []
        self._marker = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = {name: value or "" for name, value in attrs}
        if tag == _END:
            self._flush()
            self.ended = self._silent is None
            return
        if tag == "body" or (tag in _UNNESTED and self._open[-1:] == [tag]):
            self.handle_endtag("head" if tag == "body" else tag)
        if self._silent is None:
            self._begin(tag, values)
        if title := self._chapters.get(values.get("id") or values.get("name") or "#"):
            self._chapter = title
        if tag in _VOID or tag in _DIRECTIONS:
            return
        roles = " ".join(values.get(name, "") for name in ("epub:type", "role", "class"))
        if self._silent is None and (
            tag in _SILENT or "hidden" in values or _UNREAD_ROLES.search(roles)
        ):
            self._silent = len(self._open)
        self._open.append(tag)
        if len(self._open) > MAX_DEPTH:
            raise InvalidInputError(f"{self._name} is nested more than {MAX_DEPTH} deep.")

    def _begin(self, tag: str, values: Mapping[str, str]) -> None:
        if tag in BLOCKS:
            self._flush()
        if tag in _DIRECTIONS:
            self._parts.append(self.get_starttag_text() or "")
        elif tag == "br":
            self._parts.append("\n")
        elif tag in ("td", "th") and (cells := "".join(self._parts).rstrip()):
            self._parts = [cells, " " if cells[-1] in ",.;:!?" else ", "]
        elif tag in ("ol", "ul"):
            start = values.get("start", "")
            first = int(start) if re.fullmatch(r"[0-9]{1,9}", start) else 1
            self._numbers.append(first if tag == "ol" else None)
        elif tag == "li" and self._numbers and (number := self._numbers[-1]) is not None:
            self._marker, self._numbers[-1] = f"{number}. ", number + 1

    def handle_endtag(self, tag: str) -> None:
        if self._silent is None:
            if tag == "voice":
                self._parts.append("</voice>")
            elif tag in BLOCKS:
                self._flush()
            if tag in ("ol", "ul") and self._numbers:
                self._numbers.pop()
        if tag in self._open:
            while self._open.pop() != tag:
                pass
            if self._silent is not None and len(self._open) <= self._silent:
                self._silent = None

    def handle_data(self, data: str) -> None:
        if self._silent is None:
            raised = self._open[-1:] == ["sup"]  # 10<sup>3</sup> is not 103
            self._parts.append(data.translate(_RAISED) if raised else data)

    def unknown_decl(self, data: str) -> None:
        if data.startswith("CDATA["):
            self.handle_data(data.removeprefix("CDATA["))

    def _flush(self) -> None:
        text, self._parts = "".join(self._parts).strip(), []
        if text:
            level = next((_HEADINGS[tag] for tag in self._open if tag in _HEADINGS), 0)
            self.blocks.append(Block(self._marker + text, level, self._chapter))
            self._chapter, self._marker = None, ""
