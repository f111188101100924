"""The words of an HTML or XHTML page. Markdown and EPUB are both read through this."""

import re
import warnings
from collections.abc import Mapping
from html.parser import HTMLParser

from voicehub import InvalidInputError, VoiceHubWarning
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
_SILENT = {
    "annotation-xml",
    *re.findall(r"\w+", "annotation audio head iframe rp rt script style svg template title video"),
}
VOID = set(re.findall(r"\w+", "area base br col embed hr img input link meta source track wbr"))
#: A tag of any other name is the model's, such as <sigh>.
ELEMENTS = {
    *BLOCKS,
    *_SILENT,
    *VOID,
    *re.findall(
        r"\w+",
        "a abbr acronym b bdi bdo big button cite code colgroup del dfn em font i ins kbd label "
        "mark math nobr picture q ruby s samp small span strike strong sub sup td th time tt u var "
        "mfrac mi mn mo mroot mrow msqrt msub msubsup msup mtext semantics",
    ),
}
# Their end tags may be left out.
_UNNESTED = {"p", "li", "dd", "dt", "td", "th", "tr"}
_DIRECTIONS = ("break", "voice")
_DIRECTION_IN_CODE = re.compile(r"<(?=/?(?:break|voice)\b)", re.IGNORECASE)
# Note marks and page numbers. The class "pagebreak" is no such mark: it is put on chapters.
_MARK_ROLES = re.compile(r"\b(?:noteref|backlink|pagebreak)\b")
_MARK_CLASSES = re.compile(r"\b(?:noteref|backlink|footnote-(?:back)?ref|fnanchor|pagenum)\b")
# More characters than this are words, whatever their element claims.
_DECLARED_MARK = re.compile(r".{0,16}", re.DOTALL)
# A link into the book that is only this is a note mark too.
_LINKED_MARK = re.compile(r"\[\w{1,4}\]|[\[(]?[⁰¹²³⁴-⁹*†‡↩\ufe0e]+[\])]?")
_RAISED = str.maketrans("0123456789+-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻")
_END = "voicehub-end"


def read_html(html: str, name: str, chapters: Mapping[str, str] | None = None) -> list[Block]:
    """`chapters` has the titles of those that start in this page, by element id or by ""."""
    reader = _Reader(name, chapters or {}, set(re.findall(r"</([\w:-]+)", html.lower())))
    try:
        # Not `close`, which takes quadratic time over tags that never end.
        reader.feed(f"{html}<{_END}>")
    except AssertionError as error:  # how the parser refuses a declaration
        raise InvalidInputError(f"{name} has markup that cannot be read: {error}") from None
    if not reader.ended:
        raise InvalidInputError(f"{name} has a tag, comment or script that is never closed.")
    return reader.blocks


def _mark_form(values: Mapping[str, str]) -> re.Pattern[str] | None:
    roles = f"{values.get('epub:type')} {values.get('role')}"
    if _MARK_ROLES.search(roles) or _MARK_CLASSES.search(values.get("class", "")):
        return _DECLARED_MARK
    return _LINKED_MARK if "#" in values.get("href", "") else None


def _display(values: Mapping[str, str]) -> str:
    found = re.search(r"\bdisplay\s*:\s*([\w-]+)", values.get("style", ""))
    return "none" if "hidden" in values else found[1] if found else ""


def _number(text: str) -> int | None:
    return int(text) if re.fullmatch(r"[0-9]{1,9}", text) else None


class _Reader(HTMLParser):
    def __init__(self, name: str, chapters: Mapping[str, str], closed: set[str]) -> None:
        super().__init__()
        self.blocks: list[Block] = []
        self.ended = False
        self._name, self._chapters, self._closed = name, chapters, closed
        self._chapter = chapters.get("")
        self._open: list[str] = []
        #: The depth of the element whose content is not spoken.
        self._silent: int | None = None
        #: An open element that may be a mark: its depth, its start in `_parts`, and a mark's form.
        self._mark: tuple[int, int, re.Pattern[str]] | None = None
        self._parts: list[str] = []
        self._numbers: list[int | None] = []
        self._marker = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = {name: value or "" for name, value in attrs}
        if tag == _END:
            self._flush()
            self.ended = self._silent is None
            return
        if self._is_the_models(tag):
            self.handle_data(self.get_starttag_text() or "")
            return
        if tag == "body" or (tag in _UNNESTED and self._open[-1:] == [tag]):
            self.handle_endtag("head" if tag == "body" else tag)
        if self._silent is None:
            self._begin(tag, values)
        if title := self._chapters.get(values.get("id") or values.get("name") or "#"):
            self._chapter = title
        if tag in VOID or tag in _DIRECTIONS:
            return
        if self._silent is None and (
            tag in _SILENT or _display(values) == "none" or values.get("alttext")
        ):
            self._silent = len(self._open)
        if self._mark is None and (form := _mark_form(values)):
            self._mark = len(self._open), len(self._parts), form
        self._open.append(tag)
        if len(self._open) > MAX_DEPTH:
            raise InvalidInputError(f"{self._name} is nested more than {MAX_DEPTH} deep.")

    def _is_the_models(self, tag: str) -> bool:
        """Such as <sigh>: unknown to HTML, bare, and never closed."""
        is_known = tag in ELEMENTS or tag in _DIRECTIONS or tag in self._closed
        return not is_known and not re.search(r'"|/>', self.get_starttag_text() or "")

    def _begin(self, tag: str, values: Mapping[str, str]) -> None:
        if tag in BLOCKS:
            self._flush()
        if tag in _DIRECTIONS:
            self._parts.append(self.get_starttag_text() or "")
        elif tag == "br" or _display(values) == "block":
            self._parts.append("\n")
        if tag == "img" and re.fullmatch(r"\W?[^\W\d]", values.get("alt", "")):
            self._parts.append(values["alt"])  # an ornamented first letter
        elif tag == "math":
            self._parts.append(values.get("alttext", ""))
            if not values.get("alttext"):
                message = "A formula with no alttext is read as a row of its symbols."
                warnings.warn(message, VoiceHubWarning, stacklevel=1)
        elif tag in ("td", "th") and (cells := "".join(self._parts).rstrip()):
            self._mark = None
            self._parts = [cells, " " if cells[-1] in ",.;:!?" else ", "]
        elif tag in ("ol", "ul"):
            counts = tag == "ol" and values.get("type", "1") == "1" and "reversed" not in values
            self._numbers.append(_number(values.get("start", "1")) if counts else None)
        elif tag == "li" and self._numbers and self._numbers[-1] is not None:
            number = _number(values.get("value", str(self._numbers[-1])))
            if number is not None:
                self._marker, self._numbers[-1] = f"{number}. ", number + 1

    def handle_endtag(self, tag: str) -> None:
        depth = len(self._open) - 1 - self._open[::-1].index(tag) if tag in self._open else None
        if depth is not None and self._mark and depth <= self._mark[0]:
            (_, start, form), self._mark = self._mark, None
            if form.fullmatch("".join(self._parts[start:]).strip()):
                del self._parts[start:]
        if self._silent is None:
            if tag == "voice":
                self._parts.append("</voice>")
            elif tag in BLOCKS:
                self._flush()
            if tag in ("ol", "ul") and self._numbers:
                self._numbers.pop()
        if depth is not None:
            if self._silent is not None and depth <= self._silent:
                silent = self._open[self._silent]
                if depth < self._silent and silent not in (*_UNNESTED, "head", "rp", "rt"):
                    raise InvalidInputError(f"{self._name} has a <{silent}> that is never closed.")
                self._silent = None
            del self._open[depth:]

    def handle_data(self, data: str) -> None:
        if self._silent is not None:
            return
        if "code" in self._open:  # there a direction is shown, and not given
            data = _DIRECTION_IN_CODE.sub("< ", data)
        if "math" in self._open:
            data = f" {data} "
        elif "sup" in self._open:  # 10<sup>3</sup> is not 103, nor 2<sup>n</sup> 2n
            data = f"^{data}" if data in tuple("ikmnxy") else data.translate(_RAISED)
        self._parts.append(data)

    def unknown_decl(self, data: str) -> None:
        if data.startswith("CDATA["):
            self.handle_data(data.removeprefix("CDATA["))

    def _flush(self) -> None:
        text, self._parts, self._mark = "".join(self._parts).strip(), [], None
        if text:
            level = next((_HEADINGS[tag] for tag in self._open if tag in _HEADINGS), 0)
            self.blocks.append(Block(self._marker + text, level, self._chapter))
            self._chapter, self._marker = None, ""
