"""A folder of stored voices, which many processes may share.

Each voice is one ZIP file, so that one rename stores or replaces all of it:

voice.json   version, name, consent, transcript, description and created_at
clip.wav     mono, 16-bit
"""

import hashlib
import json
import os
import re
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

from voicehub import InvalidInputError
from voicehub.plugin import AtomicFile, warn
from voicehub_voices.leftovers import open_in_use, sweep
from voicehub_voices.stored import StoredVoice, refusal

_VERSION = 1
_FIELDS: dict[str, type | tuple[type, ...]] = {
    "name": str,
    "consent": str,
    "transcript": (str, type(None)),
    "description": (str, type(None)),
    "created_at": int,
}
_SUFFIX = ".voice.zip"
_MOST_BYTES = 2**22  # 30 s at 48 kHz is under 3 MB
#: It changes when a file is replaced, and so keeps the caches true.
_Stamp = tuple[int, int, int]


class VoiceStore:
    """The voices in `folder`. Each call looks there, and so sees what other processes stored.

    Opening or changing the store removes what killed uploads left, which holds their recordings.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        if "://" in str(folder):
            raise InvalidInputError(f"{folder} is an address. Voices are kept in a local folder.")
        self.folder = Path(os.path.expanduser(folder)).absolute()  # noqa: PTH111 - pathlib's raises
        if self.folder.is_file():
            raise InvalidInputError(f"{self.folder} is a file, and not a folder of voices.")
        sweep(self.folder)

    def find(self, name: str) -> StoredVoice | None:
        """The voice of this name, in any case. It stays whole if its file is then replaced.

        Raises:
            InvalidInputError: Its file is damaged, or in a later format.
        """
        return _cached(_read_whole, self._path(name))

    def __contains__(self, name: str) -> bool:
        """Whether it has a voice of this name, even a damaged one."""
        return self._path(name).exists()

    def __iter__(self) -> Iterator[StoredVoice]:
        """Each voice. One that cannot be read is left out, with a warning."""
        for path in self.files():
            try:
                voice = _cached(_read_record, path)
                if voice and (expected := self._path(voice.name)) != path:
                    raise InvalidInputError(
                        f"{path} is not found by name. Call it {expected.name}."
                    )
            except (InvalidInputError, OSError) as error:
                warn(str(error))
            else:
                yield from filter(None, [voice])

    def add(self, voice: StoredVoice, *, overwrite: bool = False, most: int | None = None) -> bool:
        """Store a voice, whole or not at all. Returns whether it replaced one of that name.

        Raises:
            InvalidInputError: The name is stored already, and `overwrite` is not set, which is
                then the error's `option`. Or it is new, and the folder has `most` voices.
        """
        sweep(self.folder)
        path = self._path(voice.name)
        replaces = path.exists()
        if most is not None and not replaces and len(self.files()) >= most:
            raise InvalidInputError(f"The limit of {most} stored voices is reached. Delete one.")
        try:
            with open_in_use(AtomicFile(path, replace=overwrite)) as file:
                _write(voice, file)
        except FileExistsError:
            problem = f"A voice named {voice.name} is stored already."
            raise refusal("overwrite", f"{problem} To replace it, set overwrite.") from None
        return replaces

    def delete(self, name: str) -> bool:
        """Remove a voice, even a damaged one. Returns whether there was one."""
        sweep(self.folder)
        try:
            self._path(name).unlink()
        except FileNotFoundError:
            return False
        return True

    def files(self) -> list[Path]:
        """The path of each voice."""
        return sorted(self.folder.glob(f"[!.]*{_SUFFIX}"))

    def _path(self, name: str) -> Path:
        """Only a-z and digits of a name reach the path, so no name can lead out of the folder."""
        key = name_key(name)
        digest = hashlib.sha256(key.encode(errors="replace")).hexdigest()[:16]
        return self.folder / ("-".join([*re.findall("[a-z0-9]+", key[:64]), digest]) + _SUFFIX)


def name_key(name: str) -> str:
    """What all spellings of one name have in common: case, spacing and composition are ignored."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _write(voice: StoredVoice, file: BinaryIO) -> None:
    record = {"version": _VERSION, **{key: getattr(voice, key) for key in _FIELDS}}
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("voice.json", json.dumps(record, ensure_ascii=False, indent=2))
        archive.writestr("clip.wav", voice.clip())
    file.flush()
    os.fsync(file.fileno())  # the recording may be the only copy


def _cached(read: Callable[[Path, _Stamp], StoredVoice], path: Path) -> StoredVoice | None:
    try:
        stat = path.stat()
        return read(path, (stat.st_ino, stat.st_mtime_ns, stat.st_size))
    except FileNotFoundError:
        return None


@lru_cache(maxsize=16)
def _read_whole(path: Path, stamp: _Stamp) -> StoredVoice:
    """The words and the clip come from one open file, so a replacement cannot part them."""
    with _opened(path) as archive:
        record, clip = _record(archive, path), _member(archive, "clip.wav")
    return StoredVoice(**record, clip=lambda: clip)


@lru_cache(maxsize=4096)
def _read_record(path: Path, stamp: _Stamp) -> StoredVoice:
    """For a list, whose clips would fill the memory. Each is read if it is asked for."""
    with _opened(path) as archive:
        record = _record(archive, path)

    def clip() -> bytes:
        now = _cached(_read_whole, path)
        if now is None or now.transcript != record["transcript"]:
            raise InvalidInputError(f"The voice {record['name']} has changed since it was listed.")
        return now.clip()

    return StoredVoice(**record, clip=clip)


def _record(archive: zipfile.ZipFile, path: Path) -> dict[str, Any]:
    record = json.loads(_member(archive, "voice.json"))
    if record["version"] != _VERSION:
        problem = f"{path} is in version {record['version']} of the format"
        raise InvalidInputError(f"{problem}, and this release reads only version {_VERSION}.")
    if not all(isinstance(record[key], kind) for key, kind in _FIELDS.items()):
        raise TypeError
    return {key: record[key] for key in _FIELDS}


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    """A header may understate the size, and only these two methods unpack no more than is read."""
    member, methods = archive.getinfo(name), (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    if member.file_size > _MOST_BYTES or member.compress_type not in methods:
        raise zipfile.BadZipFile
    with archive.open(member) as file:
        return file.read(_MOST_BYTES + 1)


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                yield archive
        except InvalidInputError:
            raise
        except Exception:  # zipfile alone has eight kinds of error for a damaged file
            raise InvalidInputError(
                f"The stored voice {path} is damaged. Upload it again, with overwrite."
            ) from None
