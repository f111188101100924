"""The files of a DOCX: its body, its notes, and its charts."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from xml.etree.ElementTree import Element

from voicehub_narrate.documents import credits
from voicehub_narrate.documents.blocks import Block, Manuscript
from voicehub_narrate.documents.files import MIB
from voicehub_narrate.documents.formats.archive import Archive, BadFileError, Link, opened
from voicehub_narrate.documents.formats.docx import drawings
from voicehub_narrate.documents.formats.docx.elements import all_text, outermost
from voicehub_narrate.documents.formats.docx.numbering import Numbering
from voicehub_narrate.documents.formats.docx.styles import Styles
from voicehub_narrate.documents.formats.docx.walk import Context, Walk, anchor_of
from voicehub_narrate.documents.omissions import COMMENTS, Omissions

#: Of its XML, unpacked. Word spends about 10 kB on a page.
MAX_UNPACKED = 32 * MIB
MAX_ELEMENTS = 1_500_000

_PARTS = ("styles", "numbering", "footnotes", "endnotes", "comments")


def read_docx(path: Path, omissions: Omissions) -> Manuscript:
    with opened(path, "a DOCX", MAX_UNPACKED, MAX_ELEMENTS) as archive:
        return _Docx(archive, omissions).read()


class _Docx:
    def __init__(self, archive: Archive, omissions: Omissions) -> None:
        self._archive, self._omissions = archive, omissions
        self._main = archive.main("word/document.xml")
        self._links = archive.links(self._main)
        self._parts = {kind: f"word/{kind}.xml" for kind in _PARTS}
        self._parts |= {one.kind: one.member for one in self._links.values() if one.kind in _PARTS}
        archive.reserve([self._main, *self._parts.values()])
        styles = Styles(self._part("styles"))
        self._document = self._credits(styles)
        numbering = Numbering(self._part("numbering"), styles)
        self._context = Context(styles, numbering, self._document.language, omissions, self._linked)

    def read(self) -> Manuscript:
        self._document.blocks = Walk(self._context).read(self._archive.tree(self._main))
        self._document.title = self._document.title or self._context.title
        margins = [one for one in self._links.values() if one.kind in ("header", "footer")]
        for kind, member in [*margins, Link("comments", self._parts["comments"])]:
            with suppress(BadFileError):
                what = COMMENTS if kind == "comments" else "headers and footers"
                self._omissions.add_unwritten(what, all_text(self._archive.tree(member)), member)
        self._document.blocks += self._notes()
        return self._document

    def _part(self, kind: str) -> Element:
        member = self._parts[kind]
        return self._archive.tree(member) if member in self._archive else Element(kind)

    def _credits(self, styles: Styles) -> Manuscript:
        core = Element("missing")
        with suppress(BadFileError):
            core = self._archive.xml("docProps/core.xml")
        return Manuscript(
            title=core.findtext("title") or "",
            author=credits.names((core.findtext("creator") or "").split(";")),
            date=credits.date(core.findtext("created") or ""),
            language=credits.language(core.findtext("language") or styles.language),
        )

    def _notes(self) -> Iterator[Block]:
        """In the order of their marks. Word does not show a note that has none."""
        kinds = ("footnotes", "endnotes")
        links = {kind: self._archive.links(self._parts[kind]) for kind in kinds}
        notes = {anchor_of(note): (kind, note) for kind in kinds for note in self._part(kind)}
        for count, anchor in enumerate(self._context.cited, 1):  # which a note may add to
            if anchor not in notes:
                continue
            kind, note = notes.pop(anchor)
            self._links = links[kind]
            blocks = Walk(self._context).read(note, f"note {count}")
            for block in blocks:
                block.note = True
            if blocks:
                label = self._omissions.reword("", f"{count}. ")
                blocks[0].text, blocks[0].anchors = label + blocks[0].text, (anchor,)
            yield from blocks
        for kind, note in notes.values():
            if note.get("type", "normal") == "normal":
                self._omissions.add_unwritten("notes that have no mark", all_text(note), kind)

    def _linked(self, element: Element, place: str) -> list[Block]:
        """What the document keeps in another file: a chart, SmartArt, or an inserted document."""
        link = self._links.get(element.get("dm") or element.get("id", ""))
        if link is None or link.member not in self._archive:
            reason = "what is shown here is in another file. Paste it into this one"
        elif element.tag == "chart":
            return self._chart(link.member, place)
        elif element.tag == "relIds":
            shapes = drawings.diagram_texts(self._archive.tree(link.member))
            return [block for one in shapes for block in Walk(self._context).read(one, place)]
        else:
            reason = "an inserted file is not read. Open the DOCX in Word, and save it"
        self._omissions.refuse(place, "", reason)
        return []

    def _chart(self, member: str, place: str) -> list[Block]:
        """Its titles and text boxes."""
        chart = self._archive.tree(member)
        links = self._archive.links(member).values()
        shapes = [self._archive.tree(one.member) for one in links if one.kind == "chartUserShapes"]
        texts = Element("texts")
        texts.extend([*outermost(chart, "rich"), *shapes])
        data = (one.text for one in chart.iter() if one.tag in ("v", "pt") and not len(one))
        self._omissions.add_unwritten("the data of charts", " ".join(filter(None, data)), place)
        return Walk(self._context).read(texts, place)
