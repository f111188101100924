"""EPUB 2 and 3: the pages of the spine, with the chapters of the table of contents."""

import posixpath
import re
import warnings
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from html.entities import name2codepoint
from pathlib import Path
from urllib.parse import unquote
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from voicehub import InvalidInputError, VoiceHubWarning
from voicehub_narrate.reading.blocks import Document
from voicehub_narrate.reading.files import MIB, decode
from voicehub_narrate.reading.html import read_html

#: Of the pages and lists that are read, unpacked. Images are never unpacked.
MAX_UNPACKED = 64 * MIB
MAX_LIST = 4 * MIB
#: A page with fewer characters is a cover or the like.
_WORTH_A_WARNING = 200
_NAV = re.compile(r"<nav\b.*?(?:</nav>|\Z)", re.DOTALL)
_DECLARED = re.compile(rb"""<\?xml[^>]{0,100}encoding=["']([\w-]+)""")


def read_epub(path: Path) -> Document:
    try:
        with zipfile.ZipFile(path) as archive:
            return _Epub(archive, str(path)).read()
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError) as error:
        raise InvalidInputError(f"{path} is not an EPUB, or is damaged: {error}") from None


class _Epub:
    def __init__(self, archive: zipfile.ZipFile, name: str) -> None:
        self._archive, self._name, self._left = archive, name, MAX_UNPACKED
        self._files = {info.filename.casefold(): info for info in archive.infolist()}

    def read(self) -> Document:
        root = self._xml("META-INF/container.xml").find(".//{*}rootfile")
        base = "" if root is None else root.get("full-path", "")
        package = self._xml(base)
        items = {item.get("id"): item for item in package.iterfind(".//{*}item")}
        contents = next(
            (i for i in items.values() if "nav" in i.get("properties", "").split()), None
        )
        pages: list[str] = []
        asides: list[str] = []
        for entry in package.iterfind(".//{*}itemref"):
            if (item := items.get(entry.get("idref"))) is None:
                raise self._error(f"its spine names {entry.get('idref')!r}, which it does not list")
            if "html" in item.get("media-type", "html"):
                page = _resolve(base, item.get("href", ""))[0]
                (asides if entry.get("linear") == "no" else pages).append(page)
        self._refuse_encrypted(pages)
        if contents is None:
            contents = next((i for i in items.values() if "ncx" in i.get("media-type", "")), None)
        chapters: defaultdict[str, dict[str, str]] = defaultdict(dict)
        source = "" if contents is None else _resolve(base, contents.get("href", ""))[0]
        self._warn_of([page for page in asides if page != source])
        if source:
            for href, title in self._contents(source):
                page, anchor = _resolve(source, href)
                chapters[page].setdefault(anchor, title)
        document = Document(title=package.findtext(".//{*}metadata//{*}title") or "")
        waiting = None
        for page in pages:
            html = _NAV.sub("", self._text(page)) if page == source else self._text(page)
            if page == source and "</" not in html:
                continue  # broken contents, which cost only the chapters' titles
            blocks = read_html(html, f"{self._name}: {page}", chapters[page])
            if page == source and all(block.level for block in blocks):
                continue  # it is only the contents. In a short book it may hold the text too.
            document.blocks += blocks
            if blocks:
                if not any(block.chapter for block in blocks):  # its anchor may be missing
                    waiting = next(iter(chapters[page].values()), waiting)
                blocks[0].chapter = blocks[0].chapter or waiting
            # A chapter may open with a page that is only a picture.
            waiting = None if blocks else chapters[page].get("", waiting)
        return document

    def _contents(self, source: str) -> Iterator[tuple[str, str]]:
        """The link and title of each entry. Without a readable list, headings serve."""
        try:
            root = self._xml(source)
        except _UnreadableError:
            return
        for point in root.iterfind(".//{*}navPoint"):
            if (content := point.find("{*}content")) is not None:
                yield content.get("src", ""), point.findtext("{*}navLabel/{*}text") or ""
        for nav in root.iterfind(".//{*}nav"):
            if "toc" in nav.get("{http://www.idpf.org/2007/ops}type", "toc").split():
                for link in nav.iterfind(".//{*}a"):
                    yield link.get("href", ""), "".join(link.itertext())
                return

    def _warn_of(self, asides: list[str]) -> None:
        wordy = []
        for page in asides:
            with suppress(InvalidInputError):
                blocks = read_html(self._text(page), page)
                if sum(len(block.text) for block in blocks) >= _WORTH_A_WARNING:
                    wordy.append(page)
        if wordy:
            warnings.warn(
                f"{self._name}: {len(wordy)} page(s) outside its reading order are not spoken, "
                f"such as {wordy[0]}.",
                VoiceHubWarning,
                stacklevel=1,
            )

    def _refuse_encrypted(self, pages: list[str]) -> None:
        if "meta-inf/encryption.xml" in self._files:
            found = self._xml("META-INF/encryption.xml").iterfind(".//{*}CipherReference")
            if not {unquote(cipher.get("URI", "")) for cipher in found}.isdisjoint(pages):
                raise self._error("its text is encrypted (DRM). Use a copy without it")

    def _text(self, member: str, limit: int = MAX_UNPACKED) -> str:
        if (info := self._files.get(member.casefold())) is None:
            raise _UnreadableError(f"{self._name}: it has no {member or 'package file'}.")
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise self._error(f"{member} is packed in a way that EPUB does not allow")
        self._left -= max(info.file_size, 1024)
        if self._left < 0 or info.file_size > limit:
            most = MAX_UNPACKED if self._left < 0 else limit
            raise self._error(f"with {member} it unpacks to more than {most // MIB} MiB of text")
        with self._archive.open(info) as file:
            data = file.read(info.file_size)  # the stated size may be a lie
        if b"<!ENTITY" in data:
            raise self._error(f"{member} defines XML entities, which are never expanded")
        declared = _DECLARED.match(data)
        return decode(data, f"{self._name}: {member}", declared[1].decode() if declared else None)

    def _xml(self, member: str) -> Element:
        # XHTML's named entities, such as &nbsp;, are not XML's.
        text = re.sub(
            r"&(\w{2,8});",
            lambda found: (
                f"&#{name2codepoint[found[1]]};" if found[1] in name2codepoint else found[0]
            ),
            self._text(member, MAX_LIST),
        )
        try:
            return ElementTree.fromstring(text.lstrip())
        except (ParseError, DefusedXmlException) as error:
            raise _UnreadableError(f"{self._name}: {member} is not sound XML: {error}") from None

    def _error(self, problem: str) -> InvalidInputError:
        return InvalidInputError(f"{self._name}: {problem}.")


class _UnreadableError(InvalidInputError):
    """A file of the book is missing or malformed."""


def _resolve(base: str, href: str) -> tuple[str, str]:
    """The archive's member that a link in `base` leads to, and the anchor there."""
    path, _, anchor = href.partition("#")
    member = posixpath.join(posixpath.dirname(base), unquote(path)) if path else base
    return posixpath.normpath(member), unquote(anchor)
