"""The ZIP file of an EPUB, a DOCX or a workbook, whose limits are checked before any parsing."""

import io
import posixpath
import re
import shutil
import zipfile
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from html.entities import name2codepoint
from pathlib import Path
from typing import IO, NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element
from xml.parsers.expat import ExpatError

from voicehub import InvalidInputError
from voicehub.plugin import decode_text
from voicehub_narrate.documents import credits
from voicehub_narrate.documents.files import MIB
from voicehub_narrate.documents.formats import safe_xml

#: Of a list: the ZIP file's own, an EPUB's contents, or the links between Office's files.
MAX_LIST = 4 * MIB
MAX_LIST_ELEMENTS = 200_000
MAX_ELEMENTS = 1_000_000
MAX_FILES = 10_000
_MALFORMED = (ExpatError, ValueError, LookupError)


class BadFileError(InvalidInputError):
    """A file of the archive is missing or malformed."""


class Link(NamedTuple):
    """What Office calls a relationship."""

    #: Such as "styles" or "footnotes".
    kind: str
    member: str


class Budget:
    """What a file may still cost. A few bytes of one can stand for any amount of work."""

    def __init__(self, name: str, limits: dict[str, int]) -> None:
        self._name, self._limits, self._spent = name, limits, Counter[str]()

    def spend(self, what: str, amount: int) -> None:
        self._spent[what] += amount
        if self._spent[what] > (limit := self._limits[what]):
            most = f"{limit // MIB} MiB of text" if what == "bytes" else f"{limit:,} {what}"
            raise InvalidInputError(f"{self._name}: it has more than {most}. Split it.")


class Archive:
    """Names are matched in any case. Each use of a file is paid for: many links can name one."""

    def __init__(self, archive: zipfile.ZipFile, name: str, budget: Budget) -> None:
        self.name, self._archive, self._budget = name, archive, budget
        self._files = {_name(info).casefold(): info for info in archive.infolist()}
        self._reserved: dict[str, list[bytes]] = {}

    def __contains__(self, member: str) -> bool:
        return member.casefold() in self._files

    @property
    def size(self) -> int:
        """Of all its files, unpacked."""
        return sum(info.file_size for info in self._files.values())

    def names(self) -> list[str]:
        return [_name(info) for info in self._files.values() if not info.is_dir()]

    def reserve(self, members: Iterable[str]) -> None:
        """Check the limits on all of these files now, before work is spent on any of them."""
        for member in members:
            if member in self:
                self._reserved.setdefault(member, []).append(self._unpack(member))

    def unpack(self, member: str) -> bytes:
        reserved = self._reserved.get(member)
        return reserved.pop() if reserved else self._unpack(member)

    def copy(self, member: str, to: IO[bytes]) -> None:
        """A file of any size and kind, a piece at a time."""
        if (info := self._files.get(member.casefold())) is None:
            raise self.error(f"it has no {member}")
        with self._open(info) as file:
            shutil.copyfileobj(file, to)

    def peek(self, member: str) -> bytes:
        """A file that is reserved, without using it up."""
        return next(iter(self._reserved.get(member, ())), b"")

    def text(self, member: str) -> str:
        return self._decode(self.unpack(member), member)

    def picture(self, member: str) -> bytes | None:
        """A missing or damaged picture does not stop the book."""
        if info := self._files.get(member.casefold()):
            with suppress(InvalidInputError, zipfile.BadZipFile, zlib.error):
                return credits.picture(self._read(info, credits.MAX_COVER + 1))
        return None

    def xml(self, member: str) -> Element:
        """A short file, such as an EPUB's contents. It may be as faulty as books' files are."""
        data = self.unpack(member)
        if len(data) > MAX_LIST or safe_xml.count_elements(data) > MAX_LIST_ELEMENTS:
            most = f"{MAX_LIST // MIB} MiB, or {MAX_LIST_ELEMENTS:,} XML elements"
            raise self.error(f"{member} unpacks to more than {most}")
        with self._parsing(member):
            with suppress(*_MALFORMED):
                return _root(data)
            # XML's parser refuses XHTML's &nbsp;, and encodings such as Shift JIS.
            text = re.sub(r"&(\w{2,8});", _by_number, self._decode(data, member))
            return _root(text)

    def tree(self, member: str) -> Element:
        """A file of any size that must be sound."""
        with self._parsing(member):
            return _root(self.unpack(member))

    def records(
        self, member: str, tags: Collection[str], openings: Collection[str] = ()
    ) -> Iterator[Element]:
        """The elements with these names, one at a time."""
        with self._parsing(member):
            yield from safe_xml.records(self.unpack(member), tags, openings)

    def links(self, member: str) -> dict[str, Link]:
        """Those of a file of Office, by id. The archive's own are those of ""."""
        folder, name = posixpath.split(member)
        if (listing := posixpath.join(folder, "_rels", f"{name}.rels")) not in self:
            return {}
        return {
            link.get("Id", ""): Link(
                link.get("Type", "").rpartition("/")[2],
                self._resolve(folder, link.get("Target", "")),
            )
            for link in self.xml(listing)
        }

    def main(self, default: str) -> str:
        """The file of Office that holds the document or the workbook."""
        links = self.links("").values()
        return next((link.member for link in links if link.kind == "officeDocument"), default)

    def _count_markup(self, data: bytes) -> None:
        self._budget.spend("XML elements", safe_xml.count_elements(data))
        self._budget.spend("XML attributes", data.count(b"="))

    def error(self, problem: str) -> InvalidInputError:
        return InvalidInputError(f"{self.name}: {problem}.")

    def _resolve(self, folder: str, target: str) -> str:
        member = posixpath.normpath(posixpath.join(folder, target.replace("\\", "/"))).lstrip("/")
        return member if member in self else unquote(member)

    def _unpack(self, member: str) -> bytes:
        if (info := self._files.get(member.casefold())) is None:
            raise BadFileError(f"{self.name}: it has no {member or 'package file'}.")
        self._budget.spend("bytes", info.file_size)
        self._budget.spend("files of text", 1)
        data = self._read(info, info.file_size)  # the stated size may be a lie
        self._count_markup(data)
        if b"<!ENTITY" in data:
            raise self.error(f"{member} defines XML entities, which are never expanded")
        return data

    @contextmanager
    def _parsing(self, member: str) -> Iterator[None]:
        try:
            yield
        except safe_xml.LimitError as error:
            raise self.error(f"{member} {error}") from None
        except InvalidInputError:
            raise
        except _MALFORMED as error:
            problem = f"{member} is damaged, and is not sound XML: {error}"
            raise BadFileError(f"{self.name}: {problem}") from None

    def _read(self, info: zipfile.ZipInfo, size: int) -> bytes:
        with self._open(info) as file:
            return file.read(size)

    def _open(self, info: zipfile.ZipInfo) -> IO[bytes]:
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise self.error(f"{info.filename} is packed in a way that its format does not allow")
        if info.header_offset < 0:
            raise zipfile.BadZipFile("its list of files is wrong")
        return self._archive.open(info)

    def _decode(self, data: bytes, member: str) -> str:
        text = "".join(decode_text([data], f"{self.name}: {member}"))
        if text.count("<") > data.count(b"<"):  # an encoding such as UTF-7 hid its tags
            self._count_markup(text.encode(errors="replace"))
        return text


@contextmanager
def opened(path: Path, kind: str, size: int, elements: int = MAX_ELEMENTS) -> Iterator[Archive]:
    """`kind` is what the file should be, such as "an EPUB". The limits are on all that is read."""
    limits = {"bytes": size, "files of text": MAX_FILES}
    limits |= {"XML elements": elements, "XML attributes": 2 * elements}
    try:
        with path.open("rb") as file, _listed(file, str(path)) as archive:
            yield Archive(archive, str(path), Budget(str(path), limits))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError) as error:
        raise InvalidInputError(f"{path} is not {kind}, or is damaged: {error}") from None


def _name(info: zipfile.ZipInfo) -> str:
    """An EPUB's names are UTF-8, even where the program that packed it did not say so."""
    with suppress(UnicodeError):
        return info.filename.encode("cp437").decode()
    return info.filename


def _root(data: bytes | str) -> Element:
    (root,) = safe_xml.records(data.lstrip())
    return root


def _by_number(entity: re.Match[str]) -> str:
    return f"&#{name2codepoint[entity[1]]};" if entity[1] in name2codepoint else entity[0]


def _listed(file: io.BufferedIOBase, name: str) -> zipfile.ZipFile:
    """zipfile lists every file at once, so the size of that list is checked first."""
    end = file.seek(0, io.SEEK_END)
    file.seek(max(0, end - 2**17))
    tail = file.read()
    # Where the closing record, and that of ZIP64, give the size.
    for mark, offset, width in ((b"PK\5\6", 12, 4), (b"PK\6\6", 40, 8)):
        if (at := tail.rfind(mark)) >= 0:
            size = int.from_bytes(tail[at + offset : at + offset + width], "little")
            if MAX_LIST < size <= end:
                raise InvalidInputError(f"{name}: its list of files is over {MAX_LIST // MIB} MiB.")
    return zipfile.ZipFile(file)
