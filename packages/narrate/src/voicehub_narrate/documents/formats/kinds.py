"""Which kind of file a book is. Its first bytes overrule its suffix."""

import re
from contextlib import suppress
from pathlib import Path

from voicehub import InvalidInputError
from voicehub_narrate.documents.formats.archive import opened

_KINDS = {
    **dict.fromkeys((".md", ".markdown", ".mdown", ".mkd"), "markdown"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    ".docx": "docx",
    ".epub": "epub",
    ".pdf": "pdf",
    ".ssml": "ssml",
}
_SUBTITLES = re.compile(
    rb"[\x80-\xff]{0,3}\s*(?:WEBVTT(?:[ \t].*)?[\r\n]|\d+\s+\d+:\d\d:\d\d[,.]\d+ *-->)"
)
_CALIBRE = "Calibre: ebook-convert FILE book.epub"
_OFFICE = "LibreOffice: soffice --convert-to docx FILE"
_PANDOC = "pandoc: pandoc FILE -o book.epub"
#: Each format's suffixes, the pattern of its first bytes, and a converter.
_REFUSED = {
    "FB2": (
        ".fb2 .fb2.zip .fbz",
        rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?<FictionBook",
        _CALIBRE,
    ),
    "Kindle (MOBI, AZW)": (".mobi .azw .azw3 .azw4 .kfx .prc", rb".{60}BOOKMOBI", _CALIBRE),
    "RTF": (".rtf", rb"\{\\rtf", _OFFICE),
    "Word 97 (DOC)": (".doc", rb"\xd0\xcf\x11\xe0", _OFFICE),
    "OpenDocument (ODT)": (".odt .fodt", rb"PK.{28}mimetypeapplication/vnd\.oasis", _OFFICE),
    "Apple Pages": (".pages", None, _OFFICE),
    "DjVu": (".djvu .djv", rb"AT&TFORM", _CALIBRE),
    "CHM": (".chm", rb"ITSF\x03", _CALIBRE),
    "LIT": (".lit", rb"ITOLITLS", _CALIBRE),
    "Palm (PDB)": (".pdb", rb".{60}TEXtREAd", _CALIBRE),
    "LaTeX": (".tex", None, _PANDOC),
    "MHTML": (".mht .mhtml", None, "a browser: save the page as HTML"),
    "PostScript": (".ps", rb"%!PS", "Ghostscript: ps2pdf FILE"),
}


def kind_of(path: Path, text_format: str | None) -> str:
    """Either html, epub, docx, pdf or a `text_format`. Other formats are refused by name."""
    if text_format not in (None, "tagged", "plain", "markdown", "ssml"):
        raise InvalidInputError(f"text_format is plain, markdown or ssml, not {text_format!r}.")
    suffix, head = path.suffix.lower(), b""
    if path.is_file():  # a pipe can be read only once
        with path.open("rb") as file:
            head = file.read(1024)
    kind = _KINDS.get(suffix, "tagged")
    if re.match(rb"%PDF-\d\.\d[\r\n ]", head):
        return "pdf"
    if head.startswith(b"PK\3\4") and (packed := _packed_kind(path)):
        return packed
    if kind == "docx" and head.startswith(b"\xd0\xcf\x11\xe0"):
        raise InvalidInputError(f"{path} has a password, or is a DOC file. Save it as plain DOCX.")
    if suffix in (".srt", ".vtt") or _SUBTITLES.match(head.replace(b"\0", b"")):
        raise InvalidInputError(
            f"{path} holds subtitles (SRT or WebVTT), whose timestamps would be read aloud. "
            "Use voicehub dub, or save its words alone as a text file."
        )
    for name, (suffixes, start, converter) in _REFUSED.items():
        is_named = not text_format and path.name.lower().endswith(tuple(suffixes.split()))
        if is_named or (start and re.match(start, head, re.DOTALL)):
            raise InvalidInputError(
                f"{path} is in the {name} format, which is not read. Convert it with {converter}"
            )
    return kind if kind in ("docx", "epub", "pdf") else text_format or kind


def _packed_kind(path: Path) -> str | None:
    with suppress(InvalidInputError), opened(path, "an archive", 0) as archive:
        if "META-INF/container.xml" in archive:
            return "epub"
        return "docx" if "word/document.xml" in archive else None
    return None
