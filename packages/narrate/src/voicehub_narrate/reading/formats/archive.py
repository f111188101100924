"""The ZIP file of an EPUB or a DOCX, unpacked within limits."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from html.entities import name2codepoint
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from voicehub import InvalidInputError
from voicehub.plugin import decode_text
from voicehub_narrate.reading import credits
from voicehub_narrate.reading.files import MIB

MAX_LIST = 4 * MIB


class UnreadableError(InvalidInputError):
    """A file of the archive is missing or malformed."""


class Archive:
    """At most `limit` bytes of text are unpacked. Names are matched in any case."""

    def __init__(self, archive: zipfile.ZipFile, name: str, limit: int) -> None:
        self.name, self._archive, self._limit, self._left = name, archive, limit, limit
        self._files = {info.filename.casefold(): info for info in archive.infolist()}

    def __contains__(self, member: str) -> bool:
        return member.casefold() in self._files

    def text(self, member: str) -> str:
        return self._decode(self.unpack(member, self._limit), member)

    def picture(self, member: str) -> bytes | None:
        """A missing or damaged picture does not stop the book."""
        if info := self._files.get(member.casefold()):
            with suppress(InvalidInputError, zipfile.BadZipFile, zlib.error):
                return credits.picture(self._read(info, credits.MAX_COVER + 1))
        return None

    def xml(self, member: str, limit: int = MAX_LIST) -> Element:
        data = self.unpack(member, limit)
        with suppress(ParseError, ValueError, LookupError):
            return ElementTree.fromstring(data)
        # Books also hold what the XML parser refuses: XHTML's named entities such as &nbsp;,
        # blank lines before the declaration, and encodings such as Shift JIS.
        text = re.sub(
            r"&(\w{2,8});",
            lambda found: (
                f"&#{name2codepoint[found[1]]};" if found[1] in name2codepoint else found[0]
            ),
            self._decode(data, member),
        )
        try:
            return ElementTree.fromstring(text.lstrip())
        except (ParseError, DefusedXmlException) as error:
            raise UnreadableError(f"{self.name}: {member} is not sound XML: {error}") from None

    def unpack(self, member: str, limit: int = MAX_LIST) -> bytes:
        if (info := self._files.get(member.casefold())) is None:
            raise UnreadableError(f"{self.name}: it has no {member or 'package file'}.")
        self._left -= max(info.file_size, 1024)
        if self._left < 0 or info.file_size > limit:
            most = self._limit if self._left < 0 else limit
            raise self.error(f"with {member} it unpacks to more than {most // MIB} MiB of text")
        data = self._read(info, info.file_size)  # the stated size may be a lie
        if b"<!ENTITY" in data:
            raise self.error(f"{member} defines XML entities, which are never expanded")
        return data

    def error(self, problem: str) -> InvalidInputError:
        return InvalidInputError(f"{self.name}: {problem}.")

    def _read(self, info: zipfile.ZipInfo, size: int) -> bytes:
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise self.error(f"{info.filename} is packed in a way that its format does not allow")
        with self._archive.open(info) as file:
            return file.read(size)

    def _decode(self, data: bytes, member: str) -> str:
        return "".join(decode_text([data], f"{self.name}: {member}"))


@contextmanager
def opened(path: Path, kind: str, limit: int) -> Iterator[Archive]:
    """`kind` is what the file should be, such as "an EPUB"."""
    try:
        with zipfile.ZipFile(path) as archive:
            yield Archive(archive, str(path), limit)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError) as error:
        raise InvalidInputError(f"{path} is not {kind}, or is damaged: {error}") from None
