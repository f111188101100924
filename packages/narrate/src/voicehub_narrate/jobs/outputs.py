"""The files that a job writes outside its folder, and its record of which are its own."""

import errno
import json
import os
import threading
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, Self

from voicehub import InvalidInputError
from voicehub.internal import Inputs
from voicehub.plugin import AtomicFile
from voicehub_narrate.jobs.folder import JobFolder
from voicehub_narrate.jobs.settings import JobSettings

_SHOWN = 10
_BLOCK = 2**20
#: A size and a checksum.
_Stamp = tuple[int, int]


class Outputs:
    """Replaces or deletes a file only if the job wrote it as it now is, or the caller said so.

    Claim the files before any work. Each is looked at again when it is replaced or deleted, which
    may be hours later. The record is `written.jsonl` in the job folder: a line for each file ever
    written, with its path from that folder, its size, its checksum and the name of its `source`.
    """

    def __init__(self, folder: JobFolder, source: Path, inputs: Inputs, overwrite: bool) -> None:
        self.folder, self._inputs, self._overwrite = folder, inputs, overwrite
        self._record_path, self._source = folder.path / "written.jsonl", source.name
        self._lock = threading.Lock()
        self._named: set[Path] = set()
        self._unrecorded: list[tuple[Path, _Stamp]] = []

    @classmethod
    def of_job(cls, job: JobSettings, folder: Path, source: Path, inputs: Inputs) -> Self:
        """The takes are kept in `folder`, unless the settings name another."""
        takes = JobFolder(Path(job.folder or folder).expanduser())
        return cls(takes, source, Inputs(inputs, job.inputs), job.overwrite)

    def name(self, path: Path) -> None:
        """Claim a file that the caller named. It is replaced, unless it is an input."""
        AtomicFile(path, self._inputs)
        folder = self.folder.path
        if (folder / "job.json").exists() and folder.resolve() in path.resolve().parents:
            raise InvalidInputError(f"{path} is inside the job folder. Name another file.")
        self._named.add(path)

    def claim(self, paths: Iterable[Path], looks_own: Callable[[Path], bool]) -> None:
        """Claim files whose names the job chose, or refuse all that are someone else's."""
        foreign = []
        for path in filter(os.path.lexists, paths):
            self._inputs.refuse(path)
            if path.is_dir():
                raise InvalidInputError(f"{path} is a folder, where a file is to be written.")
            if not (self.recognise(path, looks_own) or self._overwrite):
                foreign.append(str(path))
        if foreign:
            more = f" and {len(foreign) - _SHOWN} more" if len(foreign) > _SHOWN else ""
            raise InvalidInputError(
                f"This job did not write {', '.join(foreign[:_SHOWN])}{more} from {self._source}, "
                "or they have changed since. Use another folder, move them away, or replace them "
                "with --overwrite."
            )

    def recognise(self, path: Path, looks_own: Callable[[Path], bool]) -> bool:
        """Whether the job wrote this file. `looks_own` judges one that the record does not name.

        Folders from before the record have none, and users may delete a finished job's folder.
        """
        key = self._key(path)
        if key not in self._record and (stamp := _stamp_at(path)) and looks_own(path):
            self._record[key].add(stamp)
            self._unrecorded.append((path, stamp))
        return self._is_own(path)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Lock the job folder, once all is claimed. Write only inside this."""
        with self.folder.locked():
            for path, stamp in self._unrecorded:
                self._note(path, stamp)
            yield

    @contextmanager
    def writing(self, path: Path) -> Iterator[BinaryIO]:
        """A new file, which takes the path's place if the block ends well."""
        if path not in self._named and os.path.lexists(path):
            if not (self._overwrite or self._is_own(path)):
                raise FileExistsError(errno.EEXIST, "A file appeared or changed mid-run", str(path))
            if path.is_symlink():  # what it leads to was not claimed
                path.unlink()
        with self.folder.writing(path) as file:
            yield file
            self._note(path, _stamp(file))  # first, so that no kill leaves a file unrecorded

    def remove(self, path: Path) -> None:
        """Delete a file that is as the job wrote it. Any other stays."""
        if self._is_own(path):
            with suppress(InvalidInputError):
                self._inputs.refuse(path)
                path.unlink(missing_ok=True)

    def _is_own(self, path: Path) -> bool:
        known = self._record.get(self._key(path))
        return bool(known and _stamp_at(path) in known)

    @cached_property
    def _record(self) -> dict[str, set[_Stamp]]:
        """What another source gave is listed with no stamp, since it is not this job's."""
        record: dict[str, set[_Stamp]] = defaultdict(set)
        with suppress(FileNotFoundError, NotADirectoryError), self._record_path.open("rb") as lines:
            for line in lines:
                with suppress(ValueError, TypeError):  # a kill or a full disk cut the line
                    key, size, checksum, source = json.loads(line)
                    record[key].update([(size, checksum)] if source == self._source else [])
        return record

    def _key(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.folder.path)).as_posix()

    def _note(self, path: Path, stamp: _Stamp) -> None:
        with self._lock, self._record_path.open("a") as record:
            record.write("\n" + json.dumps([self._key(path), *stamp, self._source]))


def _stamp_at(path: Path) -> _Stamp | None:
    if path.is_symlink() or not path.is_file():
        return None
    with path.open("rb") as file:
        return _stamp(file)


def _stamp(file: BinaryIO) -> _Stamp:
    file.seek(0)
    checksum = 0
    while block := file.read(_BLOCK):
        checksum = zlib.crc32(block, checksum)
    return file.tell(), checksum
