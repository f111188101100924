"""A file's suffix says how it is read."""

import unicodedata
from pathlib import Path

import regex

from voicehub_narrate.reading.blocks import Document
from voicehub_narrate.reading.files import MIB, read_text
from voicehub_narrate.reading.plain import read_plain

#: About 150 hours of English.
MAX_BYTES = 8 * MIB
_MARKDOWN = (".md", ".markdown", ".mdown", ".mkd")
# Emoji with what joins and tints them, and characters that only guide a line's layout.
_UNSPOKEN = regex.compile(
    r"(?:(?:\p{Emoji_Presentation}|\p{Extended_Pictographic}\ufe0f)[\ufe0f\u200d]*)+"
    r"|[\xad\u200b\u2060\ufe0f\u20e3\U000e0020-\U000e007f\0-\x08\x0e-\x1b\x7f]"
)


def read_document(path: Path, *, raw: bool, encoding: str | None) -> Document:
    """With `raw`, marks and emoji are left in. An EPUB's markup never is."""
    suffix = path.suffix.lower()
    if suffix == ".epub":
        from voicehub_narrate.reading.epub import read_epub

        document = read_epub(path)
    elif suffix in _MARKDOWN and not raw:
        from voicehub_narrate.reading.markdown import read_markdown

        document = read_markdown(read_text(path, MAX_BYTES, encoding), str(path))
    elif suffix in (".html", ".htm", ".xhtml") and not raw:
        from voicehub_narrate.reading.html import read_html

        document = Document(read_html(read_text(path, MAX_BYTES, encoding), str(path)))
    else:
        document = read_plain(read_text(path, MAX_BYTES, encoding))
    if not raw:
        for block in document.blocks:
            block.text = _UNSPOKEN.sub(_gap, unicodedata.normalize("NFC", block.text))
    document.find_chapters()
    return document


def _gap(found: regex.Match[str]) -> str:
    """An emoji between two words keeps them apart."""
    before, after = (
        found.string[found.start() - 1 : found.start()],
        found.string[found.end() : found.end() + 1],
    )
    is_emoji = len(found[0]) > 1 or unicodedata.category(found[0]) == "So"
    return " " if is_emoji and before.isalnum() and after.isalnum() else ""
