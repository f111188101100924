"""From a book's file to the blocks that are spoken."""

import unicodedata
from collections.abc import Container, Iterable
from pathlib import Path

from voicehub import InvalidInputError
from voicehub.plugin import warn
from voicehub_narrate.documents import spelling
from voicehub_narrate.documents.accounting import lost_words
from voicehub_narrate.documents.blocks import Block, Manuscript
from voicehub_narrate.documents.files import MIB, read_text
from voicehub_narrate.documents.formats.docx.reader import read_docx
from voicehub_narrate.documents.formats.kinds import kind_of
from voicehub_narrate.documents.formats.plain import read_plain
from voicehub_narrate.documents.omissions import Omissions
from voicehub_narrate.documents.structure import (
    byline,
    chapters,
    contents,
    gutenberg,
    headings,
    lines,
    scenes,
    skipping,
)
from voicehub_narrate.documents.structure.notes import Notes, place_notes
from voicehub_narrate.documents.tags import SCRIPT, SSML, as_shown
from voicehub_text.internal import without_unspoken

#: About 150 hours of English.
MAX_BYTES = 8 * MIB


def read_document(
    path: Path,
    *,
    raw: bool,
    encoding: str | None,
    text_format: str | None = None,
    language: str | None = None,
    keep_all: bool = False,
    skip: str | Iterable[str] = (),
    notes: Notes | None = None,
    chapter_level: int | None = None,
    chapter_pattern: str | None = None,
    roles: Container[str] = (),
) -> Manuscript:
    """Read a book. What cannot be read is in its `unreadable`, for the caller to settle.

    `text_format` overrules the suffix of a text file. `language` is the voice's, for the words of
    formulas and ticks where the file names none. `roles` has the names, case-folded, that may
    label a speech. The other arguments are those of `Book`.
    """
    if notes not in (None, "inline", "end", "skip"):
        raise InvalidInputError(f"notes is inline, end or skip, not {notes!r}.")
    if chapter_level is not None and (chapter_level < 1 or chapter_pattern is not None):
        raise InvalidInputError("Give a chapter level from 1, or a chapter pattern, and not both.")
    kind = kind_of(path, text_format)
    if raw and kind in ("tagged", "markdown", "html"):
        kind = "plain"
    omissions = Omissions(keep_all or raw, skipping.kinds_to_skip(skip))
    if notes is None and not omissions.keep_all:
        notes = "inline" if kind in ("markdown", "pdf") else "skip"
    text = "" if kind in ("epub", "docx", "pdf") else read_text(path, MAX_BYTES, encoding)
    if SCRIPT.match(text):
        from voicehub_narrate.documents.formats.exported import read_script

        if chapter_level or chapter_pattern is not None or omissions.skip:
            warn(f"{path} is a script: all of it is read, and each chapter opens with one #.")
        return read_script(text, path)
    if kind == "ssml" or (kind in ("tagged", "markdown") and SSML.match(text)):
        if chapter_level or chapter_pattern is not None:
            raise InvalidInputError(f"{path} is SSML, which has no chapters.")
        if omissions.skip:
            raise InvalidInputError(f"{path} is SSML, which has nothing to skip.")
        return Manuscript([Block(text, is_ssml=True)])
    document = _read(path, kind, text, omissions, language or "", with_notes=notes is not None)
    gutenberg.read_header(document, overrule=kind != "epub")
    if not omissions.keep_all:
        gutenberg.mark_wrapper(document)
    byline.read_byline(document)
    if kind != "markdown":
        headings.find_headings(document)
    if not omissions.keep_all:
        contents.mark_contents(document)
        chapters.hand_on_entries(document)
        for block in document.blocks:
            if block.matter:
                omissions.add(block.matter, block.text, block.place)
        document.blocks = [block for block in document.blocks if not block.matter]
    if omissions.skip:
        if kind != "pdf":  # where only its place on the page tells a caption from a sentence's end
            skipping.mark_captions(document.blocks)
        skipping.skip(document, omissions)
    for block in document.blocks:
        block.scene |= scenes.is_scene_break(block.text)
    if not raw:
        _clean(document, document.language or language, omissions)
    if chapter_pattern is not None:
        chapters.start_at_pattern(document, chapter_pattern)
    else:
        chapters.start_at_level(document, chapter_level, every_entry=kind == "epub")
    if notes:
        place_notes(document, notes, omissions)
    spoken = (block.text for block in document.blocks)
    document.unreadable = [*omissions.unreadable, *lost_words(omissions, spoken)]
    for block in document.blocks:
        if kind in ("plain", "docx", "pdf"):
            block.text = as_shown(block.text, but_directions=True)
        block.text = spelling.with_parted_minus(block.text, document.language or language or "")
        if "\n" in block.text and not block.level and kind != "pdf":  # whose lines are all wrapped
            block.text = lines.with_pauses(block.text, roles)
    document.title = " ".join(document.title.split())
    document.left_out = omissions.listed()
    return document


def _read(
    path: Path, kind: str, text: str, omissions: Omissions, language: str, with_notes: bool
) -> Manuscript:
    """A reader that needs a library is loaded only for its own files."""
    if kind == "epub":
        from voicehub_narrate.documents.formats.epub import read_epub

        return read_epub(path, omissions, language)
    if kind == "docx":
        return read_docx(path, omissions)
    if kind == "pdf":
        from voicehub_narrate.documents.formats.pdf.reader import read_pdf

        return read_pdf(path, omissions)
    if kind == "markdown":
        from voicehub_narrate.documents.formats.markdown.reader import read_markdown

        return read_markdown(text, path, omissions, language)
    if kind == "html":
        from voicehub_narrate.documents.formats.webpage import read_webpage

        return read_webpage(text, path, omissions, language)
    return read_plain(text, omissions, with_notes)


def _clean(document: Manuscript, language: str | None, omissions: Omissions) -> None:
    for block in document.blocks:
        block.text = spelling.without_brackets(unicodedata.normalize("NFC", block.text))
    spelling.join_broken_words(document.blocks)
    for block in document.blocks:
        said, ornaments = without_unspoken(block.text, language)
        if said != block.text:
            block.text = omissions.reword(block.text, said)
            omissions.add("emoji that are only ornament", " ".join(ornaments), block.place)
