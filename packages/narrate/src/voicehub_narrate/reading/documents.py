"""A file's suffix says how it is read."""

import unicodedata
import warnings
from pathlib import Path

import regex

from voicehub import VoiceHubWarning
from voicehub_narrate.reading.blocks import Document
from voicehub_narrate.reading.files import MIB, read_text
from voicehub_narrate.reading.plain import read_plain

#: About 150 hours of English.
MAX_BYTES = 8 * MIB
_MARKDOWN = (".md", ".markdown", ".mdown", ".mkd")
_SIGNS = str.maketrans("➕➖✖➗🟰‼⁉", "+−×÷=!?")
_WRAP_AT_A_HYPHEN = regex.compile(r"(?<=\p{L})-\n(?=\p{Ll})")
# Emoji with what joins and tints them, a terminal's colours, and what only guides a line's layout.
_UNSPOKEN = regex.compile(
    r"(?P<emoji>(?:(?:\p{Emoji_Presentation}|\p{Extended_Pictographic}\ufe0f)[\ufe0f\u200d]*)+)"
    r"|\x1b\[[0-9;]*m"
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
        _clean(document, path)
    document.find_chapters()
    return document


def _clean(document: Document, path: Path) -> None:
    dropped: dict[str, None] = {}

    def gap(found: regex.Match[str]) -> str:
        """An emoji between two words keeps them apart."""
        if not found["emoji"]:
            return ""
        dropped[found[0][:8]] = None
        before = found.string[found.start() - 1 : found.start()]
        after = found.string[found.end() : found.end() + 1]
        return " " if before.isalnum() and after.isalnum() else ""

    for block in document.blocks:
        text = unicodedata.normalize("NFC", block.text).translate(_SIGNS)
        block.text = _UNSPOKEN.sub(gap, _WRAP_AT_A_HYPHEN.sub("-", text))
    if dropped:
        shown = " ".join(list(dropped)[:10])
        message = f"{path}: emoji are not spoken ({shown}). Write any that matter as words."
        warnings.warn(message, VoiceHubWarning, stacklevel=1)
