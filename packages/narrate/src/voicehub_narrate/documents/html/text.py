"""The words that a browser shows of a page, as blocks."""

import posixpath
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from urllib.parse import unquote

from turbohtml import Comment, DocumentFragment, Element, Text

from voicehub import InvalidInputError
from voicehub_narrate.documents.blocks import Block, Source, Span
from voicehub_narrate.documents.html import generated, marks, pictures, roles
from voicehub_narrate.documents.html.draft import Draft
from voicehub_narrate.documents.html.elements import BLOCKS, HEADINGS, MACHINERY
from voicehub_narrate.documents.html.generated import Counting
from voicehub_narrate.documents.html.spans import Spans
from voicehub_narrate.documents.html.tree import MAX_DEPTH, attribute, lines_before, name_of
from voicehub_narrate.documents.numerals import lowered, raised
from voicehub_narrate.documents.omissions import COMMENTS, PICTURES, Omissions
from voicehub_narrate.documents.spelling import initial
from voicehub_narrate.documents.tags import GIVEN, as_shown
from voicehub_text.internal import FormulaError, word_for

#: The most paragraphs of a note that only a link to it shows to be one.
_LONGEST_NOTE = 10
_PLAYERS = "a web page's audio players, which are not clips"
_NO_LETTER = "an initial is a picture that does not name its letter. Give it an alt"


def link_target(page: str, href: str) -> str:
    """Where a link in `page` leads: "PAGE#ANCHOR", or "PAGE#" for the top."""
    path, _, anchor = href.partition("#")
    member = posixpath.join(posixpath.dirname(page), unquote(path)) if path else page
    return f"{posixpath.normpath(member) if member else ''}#{unquote(anchor)}"


@dataclass(frozen=True, slots=True)
class _Within:
    """What the open elements make of the text inside them."""

    level: int = 0
    matter: str = ""
    kinds: frozenset[str] = frozenset()
    note: bool = False
    raised: bool = False
    #: Whether the end of a line in the file ends one on the page.
    keeps_lines: bool = False
    counting: Counting | None = None
    #: Whether this is a table of values, and a row of it that has some.
    in_columns: bool = False
    in_row: bool = False
    #: What is said between the row's cells.
    separator: str = ","
    spans: Spans | None = None


class PageReader:
    """Reads the pages of one book in turn, since a note may be on another page than its mark."""

    def __init__(
        self, name: str, omissions: Omissions, language: str = "", is_markdown: bool = False
    ) -> None:
        self._name, self._omissions, self._language = name, omissions, language
        self._is_markdown = is_markdown
        #: To be settled once every page is read.
        self.marks, self._draft = marks.Marks(omissions), Draft()
        self._blocks: list[Block] = []
        #: Those that stood in the middle of the block that is being gathered.
        self._notes: list[Block] = []
        self._menus: Collection[Element] = ()
        self._page, self._line = "", 1
        self._spans: Mapping[Text, Span] = {}
        #: What to add to a line of the HTML for that of the Markdown which it was made from.
        self._shift = 0
        #: The place of an initial whose letter is not known, until the text after it is.
        self._unnamed = ""

    def read(self, root: Element, page: str = "", menus: Collection[Element] = ()) -> list[Block]:
        """A book that is one page."""
        self._menus = menus
        self.marks.settle(blocks := self.read_page(root, page, {}))
        return blocks

    def read_page(self, root: Element, page: str, spans: Mapping[Text, Span]) -> list[Block]:
        """Anchors at the end of a page, or on one that is only a picture, go to the next."""
        self._blocks, self._page, self._line = [], page, 1
        self._spans, self._draft.spans = spans, []
        self._draft.anchors.append(link_target(page, ""))
        self._element(root, _Within(keeps_lines=self._is_markdown), 0)
        if letter := self._draft.initial:
            self._draft.initial = ""
            self._draft.add(letter, self._place)
            self._flush(_Within())
        return self._blocks

    @property
    def _place(self) -> str:
        return f"{self._page}{', ' if self._page else ''}line {self._line}"

    def _element(self, element: Element, outer: _Within, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise InvalidInputError(f"{self._name} is nested more than {MAX_DEPTH} deep.")
        tag, draft, has_attributes = name_of(element), self._draft, bool(element.attrs)
        line = attribute(element, "data-line")[:9] if self._is_markdown and tag == "wbr" else ""
        if line.isdecimal():
            self._line, self._shift = int(line), int(line) - (element.source_line or 0)
            return
        if element.source_line:
            self._line = element.source_line + self._shift
        if tag in BLOCKS:
            self._flush(outer)
        names = (attribute(element, "id"), attribute(element, "name")) if has_attributes else ()
        anchors = [f"{self._page}#{name}" for name in names if name]
        draft.anchors += anchors
        if self._is_set_aside(element, tag, outer):
            return
        within = self._within(element, outer)
        gap = roles.gap(element, tag)
        draft.add(gap, "")
        self._begin(element, tag, outer)
        start, count = len(draft.parts), len(self._blocks)
        self._children(element, within, depth)
        if count == len(self._blocks):
            self._end(element, start, within)
        if within.spans and tag in ("td", "th"):
            words = draft.since(start) if count == len(self._blocks) else self._said_since(count)
            within.spans.add(element, marks.HELD.sub("", words))
        elif tag == "tr":
            self._repeat_spans(within)
        if tag != "br":
            draft.add(gap, "")
        if tag == "li" and draft.label and not draft.since(0):  # its number is all that it says
            label, draft.label = draft.label, ""
            self._say("", label)
        if tag in BLOCKS:
            self._flush(within)
            own = self._blocks[count : count + _LONGEST_NOTE + 1] if anchors else []
            if 1 < len(own) <= _LONGEST_NOTE and not any(block.level for block in own):
                self.marks.extents |= dict.fromkeys(anchors, own)

    def _children(self, parent: Element | DocumentFragment, within: _Within, depth: int) -> None:
        for child in parent.children:
            if isinstance(child, Text):
                self._draft.cover(self._spans.get(child))
                self._text(child.data, within)
            elif isinstance(child, Element):
                self._element(child, within, depth + 1)
            elif isinstance(child, DocumentFragment):
                self._children(child, within, depth)
            elif self._is_markdown:  # which has comments among its own text
                self._leave_out(COMMENTS, child.data if isinstance(child, Comment) else child.html)

    def _is_set_aside(self, element: Element, tag: str, outer: _Within) -> bool:
        """Deal whole with an element whose text is not read where and as it stands."""
        if tag in MACHINERY:
            self._omissions.reword(element.text, "")
        elif reason := roles.unshown(element):
            self._leave_out(reason, element.text)
            if tag == "iframe":
                page = attribute(element, "srcdoc") or attribute(element, "src")
                self._omissions.add_unwritten("embedded pages", page, self._place)
            elif tag == "audio":
                for source in (element, *element.select("source")):
                    self._omissions.add_unwritten(_PLAYERS, attribute(source, "src"), self._place)
        elif tag == "math" and outer.matter and not self._omissions.keep_all:
            self._leave_out(outer.matter, element.text)
        elif tag == "math" and (skipped := outer.kinds & self._omissions.skip):
            self._leave_out(min(skipped), element.text)
        elif tag == "math":
            for span in self._spans_in(element):
                self._draft.cover(span)
            self._formula(element)
        elif tag in BLOCKS or self._omissions.keep_all:
            return False
        elif element in self._menus:
            self._leave_out(roles.MENUS, " ".join(element.strings))
        elif tag == "span" and element.attrs and not outer.note and roles.is_note(element):
            text = as_shown(element.text).strip()
            note = Block(text, matter=outer.matter, note=True, place=self._place)
            note.source = self._source(self._spans_in(element))
            self._notes.append(note)
        else:
            return False
        return True

    def _within(self, element: Element, outer: _Within) -> _Within:
        match tag := element.tag:
            case "sup":
                return replace(outer, raised=True)
            case "pre" | "textarea":
                outer = replace(outer, keeps_lines=True)
            case "ol" | "ul":
                outer = replace(outer, counting=Counting(element) if tag == "ol" else None)
            case "table":
                outer = replace(outer, in_columns=roles.has_columns(element), spans=None)
            case "thead" | "tbody" | "tfoot" if outer.in_columns and element.select_one(
                "[rowspan]"
            ):
                outer = replace(outer, spans=Spans(self._name, element))
            case "tr":
                text = element.text.strip()
                in_row = outer.in_columns and bool(text)
                outer = replace(outer, in_row=in_row, separator=";" if ", " in text else ",")
        if self._omissions.skip and tag in BLOCKS and (kinds := roles.kinds(element)):
            outer = replace(outer, kinds=outer.kinds | kinds)
        if tag not in BLOCKS or not (element.attrs or tag in HEADINGS or element in self._menus):
            return outer
        menu = roles.MENUS if element in self._menus else ""
        level = outer.level or HEADINGS.get(tag, 0)
        matter = outer.matter or roles.matter(element) or menu
        note = outer.note or roles.is_note(element) or self.marks.lead_to(element, self._page)
        if (level, matter, note) == (outer.level, outer.matter, outer.note):
            return outer
        return replace(outer, level=level, matter=matter, note=note)

    def _begin(self, element: Element, tag: str, outer: _Within) -> None:
        match tag:
            case "img":
                self._picture(element)
            case "hr":
                self._draft.follows_rule = True
            case "input":
                self._say("", generated.value_of(element))
            case "select":
                for option in generated.unchosen(element):
                    self._leave_out("choices that are not selected", option.text)
                    option.clear()
            case "tr" if outer.spans:
                outer.spans.next_row()
            case "td" | "th":
                self._repeat_spans(outer)
                self._draft.start_cell(outer.separator)
            case "sup":
                generated.join_fraction(element)
            case "li" if outer.counting:
                self._draft.label += outer.counting.label_of(element)

    def _end(self, element: Element, start: int, within: _Within) -> None:
        """Look again at the text of an element that lies within one block."""
        tag, draft = element.tag, self._draft
        if not (element.attrs or tag in ("ruby", "sub", "sup", "td", "th")):
            return
        text, before = draft.since(start), draft.before(start)
        if not text:
            if tag == "ruby":  # over a picture
                self._say("", "".join(reading.text for reading in element.find_all("rt")))
            elif tag in ("td", "th") and within.in_row:
                self._say("", word_for("blank", self._language or None))
        elif tag in ("td", "th") and within.in_row and not text.strip("-–—"):  # voices skip it
            del draft.parts[start:]
            is_english = self._language[:2].lower() in ("", "en")
            self._say("", "dash" if is_english else word_for("blank", self._language))
        elif held := marks.HELD.findall(text):
            if tag == "sup" and not any(map(str.isalnum, marks.HELD.sub("", text))):
                draft.parts[start:] = held  # without the commas and brackets around them
        elif len(text) > roles.LONGEST_SIGN:
            return
        elif reason := roles.furniture(element, text, self._omissions.keep_all):
            del draft.parts[start:]
            self._leave_out(reason, text)
        elif mark := self.marks.hold(element, text, before, self._target(element)):
            draft.parts[start:] = [mark]
        elif tag == "sup" and marks.follows_a_clause(text, before):
            draft.parts[start:] = [marks.as_number(text)]
        elif tag == "sub":
            after = node.data if isinstance(node := element.next_sibling, Text) else ""
            draft.parts[start:] = [lowered("".join(draft.parts[start:]), before, after)]
        elif pictures.is_initial(element, text) and not before.strip():
            del draft.parts[start:]
            draft.initial, draft.is_apart = text, False

    def _spans_in(self, element: Element) -> list[Span]:
        texts = (node for node in element.descendants if isinstance(node, Text))
        return list(filter(None, map(self._spans.get, texts)))

    def _source(self, spans: list[Span]) -> Source | None:
        return Source(self._page, tuple(spans)) if self._page else None

    def _said_since(self, count: int) -> str:
        return " ".join([*(block.text for block in self._blocks[count:]), self._draft.since(0)])

    def _repeat_spans(self, within: _Within) -> None:
        for words in within.spans.from_above() if within.spans and within.in_row else ():
            self._draft.start_cell(within.separator)
            self._say("", words)

    def _target(self, element: Element) -> str:
        link = element if "href" in element.attrs else element.select_one("a[href]")
        return "" if link is None else link_target(self._page, attribute(link, "href"))

    def _text(self, text: str, within: _Within) -> None:
        line = self._line
        if text.strip():
            self._line += lines_before(text)
            if self._unnamed and text.lstrip()[0].islower():
                word = text.split(maxsplit=1)[0]
                self._omissions.refuse(self._unnamed, f"…{word}", _NO_LETTER)
            self._unnamed = ""
        said = text if within.keeps_lines else re.sub(r"(?:[ \t]|\n(?<![-\xad]\n))++", " ", text)
        if within.raised and GIVEN not in said:
            self._say(text, raised(said, self._language))
        else:
            self._draft.add(said, self._place)
        self._line = line + text.count("\n")

    def _picture(self, image: Element) -> None:
        alt, draft = " ".join(attribute(image, "alt").split()), self._draft
        if letter := initial(alt):
            self._say("", draft.initial)
            if draft.place:
                self._say("", letter)
            else:
                draft.initial, draft.is_apart = letter, False
        elif alt and pictures.stands_for_words(image, alt, follows_text=bool(draft.place)):
            self._say("", alt)
        else:
            self._omissions.add_unwritten(PICTURES, alt, self._place)
            if not draft.place and pictures.is_drop_cap(image):
                self._unnamed = self._place

    def _formula(self, math: Element) -> None:
        try:
            self._say(math.text, f" {generated.formula(math, self._language)}")
        except FormulaError as error:
            self._omissions.refuse(self._place, math.text, str(error))

    def _say(self, written: str, said: str) -> None:
        self._draft.add(self._omissions.reword(written, said), self._place)

    def _leave_out(self, reason: str, text: str) -> None:
        self._omissions.add(reason, text.replace(GIVEN, "<"), self._place)

    def _flush(self, within: _Within) -> None:
        label = self._draft.label
        if block := self._draft.take():
            block.level, block.matter, block.note = within.level, within.matter, within.note
            block.kinds, block.source = within.kinds, self._source(self._draft.spans)
            self._omissions.reword("", label)
            self._blocks.append(block)
        if not self._draft.initial:
            self._draft.spans = []
        self._blocks += self._notes
        self._notes = []
