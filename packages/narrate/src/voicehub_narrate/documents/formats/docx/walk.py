"""The walk through a document. Text is spoken in whatever it stands; the exceptions are here."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from voicehub_narrate.documents.blocks import Block
from voicehub_narrate.documents.formats.docx import drawings, fields, symbols, tables
from voicehub_narrate.documents.formats.docx.elements import (
    all_text,
    holds,
    is_on,
    outermost,
    value,
)
from voicehub_narrate.documents.formats.docx.equations import as_mathml
from voicehub_narrate.documents.formats.docx.numbering import Numbering
from voicehub_narrate.documents.formats.docx.paragraph import APART, Paragraph
from voicehub_narrate.documents.formats.docx.styles import Look, Styles
from voicehub_narrate.documents.omissions import NOTE_MARKS, Omissions, Passage
from voicehub_text.internal import FormulaError, read_mathml, word_for

DELETED = "tracked deletions"
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "\u2011"}
_LEFT_OUT = dict.fromkeys(("del", "delText", "moveFrom", "conflictDel"), DELETED)
_LEFT_OUT["rt"] = "readings over words"
_SETTINGS = {"pPr", "rPr", "sdtPr", "sectPr", "tblPr", "tblGrid", "trPr", "tcPr"}
_WITH_WORDS = ("t", "chart", "relIds", "sym")
_LONGEST_MARK = 4


@dataclass
class Context:
    """What the walks through one document share."""

    styles: Styles
    numbering: Numbering
    language: str
    omissions: Omissions
    #: Reads what an element, at this place, keeps in another file.
    linked: Callable[[Element, str], list[Block]]
    #: The first paragraph in the style of a title.
    title: str = ""
    #: The anchors of the notes, in the order of their marks.
    cited: list[str] = field(default_factory=list)


def anchor_of(note: Element) -> str:
    """A note and its mark have the same."""
    return f"{note.tag.removesuffix('Reference')} {note.get('id')}"


class Walk:
    """Reads the body, a note, or the text of a drawing."""

    def __init__(self, context: Context) -> None:
        self._context, self._omissions = context, context.omissions
        self._blocks: list[Block] = []
        self._places: dict[Element, str] = {}
        self._place = self._style = ""
        self._draft, self._is_in_paragraph = Paragraph(), False
        #: Text boxes and the like, which are read after the paragraph that holds them.
        self._floats: list[Element] = []
        self._unspoken: dict[Element, str] = {}
        self._awaits_mark = False
        #: A picture of a letter that has a paragraph to itself.
        self._lone_initial: Block | None = None
        self._gaps: set[Element] = set()
        self._fields: dict[Element, fields.Field] = {}
        self._readers: dict[str, Callable[[Element, Look], None]] = {
            "p": self._paragraph,
            "r": self._run,
            "t": self._text,
            "sym": self._symbol,
            "fldChar": self._field,
            "fldSimple": self._field,
            "oMath": self._equation,
            "oMathPara": self._displayed,
            "AlternateContent": self._alternatives,
            "sdt": self._content_control,
            "textpath": self._word_art,
            **dict.fromkeys(("tbl", "tr", "tc"), self._part_of_a_table),
            **dict.fromkeys(("footnoteReference", "endnoteReference"), self._note_mark),
            **dict.fromkeys(("drawing", "pict"), self._picture),
            **dict.fromkeys(("OLEObject", "objectEmbed", "control"), self._object),
            **dict.fromkeys(("chart", "relIds", "altChunk", "subDoc"), self._other_file),
        }

    def read(self, root: Element, place: str = "") -> list[Block]:
        """Without a `place` for all of it, its paragraphs are counted."""
        self._place = place or "paragraph 1"
        for count, paragraph in enumerate(outermost(root, "p", "r"), 1):
            if len(paragraph):
                self._places[paragraph] = here = place or f"paragraph {count}"
                self._omissions.source.append(Passage(here, all_text(paragraph)))
        self._unspoken, self._fields = fields.scan(root)
        self._walk(root, Look())
        self._finish("")
        return self._blocks

    def _walk(self, elements: Iterable[Element], look: Look) -> None:
        for child in elements:
            if reader := self._readers.get(child.tag):
                reader(child, look)
            elif child.tag in _CHARACTERS:
                self._draft.add(_CHARACTERS[child.tag])
            elif child.tag in _LEFT_OUT:
                self._leave_out(_LEFT_OUT[child.tag], child)
            elif child.tag not in _SETTINGS:
                self._walk(child, look)

    def _paragraph(self, paragraph: Element, _look: Look) -> None:
        if self._is_in_paragraph:
            self._floats.append(paragraph)
            return
        if not self._draft.runs_on and (self._draft.pieces or self._draft.cuts or self._floats):
            self._finish("")  # what stood in no paragraph
        if not len(paragraph) and not self._draft.runs_on:
            return
        settings = paragraph.find("pPr")
        self._place = self._places.get(paragraph, self._place)
        self._style, self._is_in_paragraph = value(settings, "pStyle"), True
        self._walk(paragraph, Look())
        self._is_in_paragraph = False
        draft, mark = self._draft, None if settings is None else settings.find("rPr")
        is_joined = mark is not None and any(one.tag in _LEFT_OUT for one in mark)
        is_dropped = value(settings, "framePr", "dropCap") in ("drop", "margin")
        draft.is_initial = draft.is_initial or is_dropped
        if is_joined or is_dropped:
            draft.runs_on = True
            return
        label = self._context.numbering.next(settings, self._style)
        is_unseen = draft.cuts or self._context.styles.look(mark, self._style).unspoken
        self._finish("" if is_unseen and not draft.has_words else label)

    def _finish(self, label: str) -> None:
        draft, self._draft = self._draft, Paragraph()
        for (_, reason), texts in draft.cuts.items():
            self._omissions.add(reason, "".join(texts), self._place)
        text = self._with_initial(draft, draft.text(self._context.language)).strip()
        if self._lone_initial and self._lone_initial is self._blocks[-1] and text[:1].islower():
            text = self._blocks.pop().text + text
        if text or label:
            role = self._context.styles.role(self._style)
            block = Block(
                f"{label} {text}".strip(), role.level, matter=role.matter, kinds=role.kinds
            )
            block.place, block.cites = self._place, tuple(draft.cites)
            self._blocks.append(block)
            self._omissions.reword("", label)
            if role.is_title:
                self._context.title = self._context.title or text
            self._lone_initial = None if draft.has_words or draft.picture is None else block
        else:
            self._draft.cites = draft.cites
        floats, self._floats = self._floats, []
        for element in floats:
            self._readers[element.tag](element, Look())
        if floats:
            self._finish("")

    def _with_initial(self, draft: Paragraph, text: str) -> str:
        if draft.picture is None:
            return text
        if letter := drawings.letter_of(draft.picture):
            return self._omissions.reword(text, drawings.joined(letter, text))
        if draft.is_initial or drawings.opens_a_word(draft.picture, text):
            self._refuse("", "the first letter is a picture. Give it that letter as its alt text")
        return text

    def _run(self, run: Element, _look: Look) -> None:
        look = self._context.styles.look(run.find("rPr"), self._style)
        if look.unspoken:
            self._leave_out(look.unspoken, run)
        else:
            self._walk(run, look)

    def _text(self, element: Element, look: Look) -> None:
        stored = element.text or ""
        is_mark, self._awaits_mark = self._awaits_mark and len(stored) <= _LONGEST_MARK, False
        if element in self._unspoken:
            self._draft.leave_out(self._unspoken[element], stored)
        elif is_mark:
            self._draft.leave_out(NOTE_MARKS, stored)
        elif symbols.is_symbolic(look.font):
            if (shown := symbols.decode(stored, look.font)).strip():
                self._omissions.reword(stored, shown)
            else:
                self._draft.leave_out("ornaments", stored.strip())
            self._draft.add(shown, look.height)
        else:
            self._draft.add(stored, look.height)
        self._walk(element, look)

    def _symbol(self, element: Element, look: Look) -> None:
        is_mark, self._awaits_mark = self._awaits_mark, False
        if is_mark or element in self._unspoken:
            return
        font = element.get("font", "")
        shown = symbols.inserted(element.get("char", ""), font)
        self._say(shown, look, f"only the font {font[:40]!r} knows this symbol. Type it as text")

    def _field(self, element: Element, look: Look) -> None:
        found = self._fields.get(element)
        if element.tag == "fldSimple":
            self._walk(element, look)
            found = fields.Field(element, [element.get("instr", "")], holds(element, "t", "sym"))
        if found and not found.has_result:
            reason = f"only Word can work out the field {found.code.partition(' ')[0][:20]}"
            self._say(fields.shown(found), look, f"{reason}. Type it as text")

    def _equation(self, element: Element, _look: Look) -> None:
        def is_left_out(part: Element) -> bool:
            looks = (self._context.styles.look(one, "") for one in part.findall("rPr"))
            reason = _LEFT_OUT.get(part.tag) or max((one.unspoken for one in looks), default="")
            if reason:
                self._leave_out(reason, part)
            return bool(reason)

        try:
            math = as_mathml(element, is_left_out)
            said = read_mathml(math, self._context.language or None)
        except FormulaError as error:
            self._refuse(all_text(element).strip(), str(error))
        else:
            self._draft.add(self._omissions.reword("".join(math.itertext()), said), APART)

    def _displayed(self, equations: Element, look: Look) -> None:
        for equation in equations:
            self._draft.add("\n")
            self._walk([equation], look)
        self._draft.add("\n")

    def _alternatives(self, element: Element, look: Look) -> None:
        """The same thing in several forms, for Word's several versions."""
        worded = (one for one in element if holds(one, *_WITH_WORDS))
        chosen = next(worded, element[-1] if len(element) else element)
        self._walk(chosen, look)
        for other in element:
            if other is not chosen:
                self._omissions.reword(all_text(other), "")

    def _content_control(self, control: Element, look: Look) -> None:
        """A box to tick may be drawn with any sign of any font."""
        is_box = control.find("sdtPr/checkbox") is not None
        shown = "".join(one.text or "" for one in control.iter("t")) if is_box else ""
        if not is_box or len(shown) > 1:
            self._walk(control, look)
        else:
            self._omissions.reword(shown, "")
            self._draft.add("☑" if is_on(control.find("sdtPr/checkbox/checked")) else "☐")

    def _word_art(self, element: Element, look: Look) -> None:
        if text := element.get("string"):
            self._say(f"\n{text}\n", look)

    def _part_of_a_table(self, element: Element, look: Look) -> None:
        if self._is_in_paragraph:
            self._floats.append(element)
        elif element.find("trPr/del") is not None or element.find("tcPr/cellDel") is not None:
            self._omissions.add(DELETED, all_text(element), self._place)
        else:
            self._finish("")  # no paragraph runs on into a cell, or out of one
            if element.tag == "tbl":
                self._gaps |= tables.gaps(element)
            elif element in self._gaps:
                self._say(word_for("blank", self._context.language or None), look)
            count = len(self._blocks)
            self._walk(element, look)
            self._finish("")
            if element.tag == "tbl" and tables.has_columns(element, self._blocks[count:]):
                for block in self._blocks[count:]:
                    block.kinds |= {"tables"}

    def _note_mark(self, mark: Element, _look: Look) -> None:
        anchor = anchor_of(mark)
        self._draft.cites.append(anchor)
        self._context.cited.append(anchor)
        self._awaits_mark = mark.get("customMarkFollows") in ("1", "true", "on")
        if not self._awaits_mark:
            self._omissions.add_unwritten(NOTE_MARKS, f"[{len(self._context.cited)}]", self._place)

    def _picture(self, picture: Element, look: Look) -> None:
        if not self._draft.has_words and holds(picture, "blip", "imagedata"):
            self._draft.picture = picture
        self._walk(picture, look)

    def _object(self, embedded: Element, _look: Look) -> None:
        if embedded.tag == "control" or drawings.shows_text(embedded):
            self._refuse("", "another program's object is here. Paste what it shows as text")

    def _other_file(self, link: Element, _look: Look) -> None:
        if self._is_in_paragraph:
            self._floats.append(link)
        else:
            self._blocks += self._context.linked(link, self._place)

    def _say(self, text: str | None, look: Look, reason: str = "") -> None:
        """Add what Word shows and the file has no text for."""
        if text is None:
            self._refuse("", reason)
        elif text:
            self._draft.add(self._omissions.reword("", text), look.height)

    def _refuse(self, text: str, reason: str) -> None:
        self._omissions.refuse(self._place, text, reason)

    def _leave_out(self, reason: str, element: Element) -> None:
        self._draft.leave_out(reason, all_text(element))
