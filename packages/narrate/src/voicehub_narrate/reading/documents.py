"""From a book's file to the blocks that are spoken."""

import unicodedata
import warnings
from pathlib import Path

import regex

from voicehub import InvalidInputError, VoiceHubWarning
from voicehub_narrate.reading.accounting import lost_words
from voicehub_narrate.reading.blocks import Document
from voicehub_narrate.reading.files import MIB, read_text
from voicehub_narrate.reading.formats.kinds import kind_of
from voicehub_narrate.reading.omissions import Omissions
from voicehub_narrate.reading.structure import chapters, gutenberg, headings, lists, title_pages
from voicehub_narrate.reading.structure.notes import Notes, place_notes
from voicehub_text import rules

#: About 150 hours of English.
MAX_BYTES = 8 * MIB
_WRAP_AT_A_HYPHEN = regex.compile(r"(?<=\p{L})-\n(?=\p{Ll})")


def read_document(
    path: Path,
    *,
    raw: bool,
    encoding: str | None,
    text_format: str | None = None,
    keep_all: bool = False,
    notes: Notes | None = None,
    chapter_level: int | None = None,
    chapter_pattern: str | None = None,
) -> Document:
    """Read a book.

    Args:
        path: The file.
        raw: Keep everything, with the marks and emoji of a text, Markdown or HTML file.
        encoding: That of a text, Markdown or HTML file. By default it is detected.
        text_format: Overrules the suffix of such a file.
        keep_all: Keep what is not the book, such as a licence or an index.
        notes: Whether a note follows its paragraph, follows its chapter, or is skipped. By default
            it is skipped, but in Markdown it is inline, and with `keep_all` it stays where it is.
        chapter_level: The deepest level of heading, or of the contents, that starts a chapter.
        chapter_pattern: A regular expression for the start of each line that opens a chapter.
    """
    if notes not in (None, "inline", "end", "skip"):
        raise InvalidInputError(f"notes is inline, end or skip, not {notes!r}.")
    if chapter_level is not None and (chapter_level < 1 or chapter_pattern is not None):
        raise InvalidInputError("Give a chapter level from 1, or a chapter pattern, and not both.")
    kind = kind_of(path, text_format)
    if raw and kind in ("markdown", "html"):
        kind = "plain"
    omissions = Omissions(keep_all or raw)
    if notes is None and not omissions.keep_all:
        notes = "inline" if kind == "markdown" else "skip"
    document = _read(path, kind, encoding, omissions, with_notes=notes is not None)
    gutenberg.read_header(document, overrule=kind != "epub")
    if not omissions.keep_all:
        gutenberg.mark_wrapper(document)
    title_pages.read_byline(document)
    if kind != "markdown":
        headings.find_headings(document)
    if not omissions.keep_all:
        lists.mark_contents(document)
        lists.mark_index(document)
        title_pages.mark_copyright(document)
        chapters.hand_on_entries(document)
        for block in document.blocks:
            omissions.add(block.matter, block.text if block.matter else "", block.place)
        document.blocks = [block for block in document.blocks if not block.matter]
    if not raw:
        _clean(document, path, omissions)
    if chapter_pattern is not None:
        chapters.start_at_pattern(document, chapter_pattern)
    else:
        chapters.start_at_level(document, chapter_level, every_entry=kind == "epub")
    if notes:
        place_notes(document, notes, omissions)
    document.title = " ".join(document.title.split())
    document.left_out = omissions.listed()
    spoken = (block.text for block in document.blocks)
    document.unreadable = [*omissions.unreadable, *lost_words(omissions, spoken)]
    return document


def _read(
    path: Path, kind: str, encoding: str | None, omissions: Omissions, with_notes: bool
) -> Document:
    """Each reader's libraries are loaded only for its own files."""
    if kind == "epub":
        from voicehub_narrate.reading.formats.epub import read_epub

        return read_epub(path, omissions, with_notes)
    if kind == "docx":
        from voicehub_narrate.reading.formats.docx import read_docx

        return read_docx(path, omissions)
    if kind == "pdf":
        from voicehub_narrate.reading.formats.pdf import read_pdf

        return read_pdf(path, omissions)
    text = read_text(path, MAX_BYTES, encoding)
    if kind == "markdown":
        from voicehub_narrate.reading.formats.markdown import read_markdown

        return read_markdown(text, path, omissions)
    if kind == "html":
        from voicehub_narrate.reading.formats.webpage import read_webpage

        return read_webpage(text, path, omissions)
    from voicehub_narrate.reading.formats.plain import read_plain

    return read_plain(text, omissions, with_notes)


def _clean(document: Document, path: Path, omissions: Omissions) -> None:
    dropped: dict[str, None] = {}
    for block in document.blocks:
        text = _WRAP_AT_A_HYPHEN.sub("-", unicodedata.normalize("NFC", block.text))
        block.text, emoji = rules.without_unspoken(text)
        if block.text != text:
            omissions.reword(text, block.text)
        dropped |= dict.fromkeys(run[:8] for run in emoji)
    if dropped:
        shown = " ".join(list(dropped)[:10])
        message = f"{path}: emoji are not spoken ({shown}). Write any that matter as words."
        warnings.warn(message, VoiceHubWarning, stacklevel=1)
