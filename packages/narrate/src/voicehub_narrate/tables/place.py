"""A file or a folder, on this machine or at an address that pyarrow or fsspec serves."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO, Any
from urllib.parse import urlsplit

from voicehub import InvalidInputError, OptionalDependencyError
from voicehub.plugin import AtomicFile
from voicehub_narrate.documents.files import MIB

_PYARROW = ("s3", "gs", "gcs", "abfs", "abfss", "hdfs", "viewfs")
_MOST_CLIP_BYTES = 64 * MIB
# A password, which may have slashes as AWS's do; or a query that is signed or has a token.
_HOLDS_A_KEY = re.compile(
    r"://[^/:]*:(?!\d+/)[^?]*@|(?i:[?&][\w-]*(sig|signature|token|key|secret|password)=)"
)


class Place:
    """Plain data that holds no key. Each process connects with its own environment."""

    def __init__(self, address: str | os.PathLike[str], *parts: str) -> None:
        address = os.fspath(address).removeprefix("file://")
        self.is_local = not re.match(r"[A-Za-z][\w+.:-]+://", address)
        if not self.is_local and _HOLDS_A_KEY.search(address):
            raise InvalidInputError("An address must hold no key. Set it in the environment.")
        self._address = str(Path(address).expanduser().absolute()) if self.is_local else address
        self._parts = parts

    def __truediv__(self, name: str) -> "Place":
        return Place(self._address, *self._parts, name)

    def __str__(self) -> str:
        return "/".join((self._address.partition("?")[0].rstrip("/"), *self._parts))

    @property
    def path(self) -> str:
        """As its file system has it."""
        root = self._address if self.is_local else _connect(self._address)[1]
        return "/".join((root.rstrip("/"), *self._parts))

    @property
    def parent(self) -> "Place":
        """The folder of the file that the address names."""
        if self.is_local:
            return Place(Path(self.path).parent)
        address, mark, query = self._address.partition("?")
        return Place(address.rstrip("/").rpartition("/")[0] + mark + query)

    @property
    def _system(self) -> Any:
        return _connect("file:///" if self.is_local else self._address)[0]

    def is_folder(self) -> bool:
        if self.is_local:
            return Path(self.path).is_dir()
        return bool(self._system.get_file_info(self.path).type.name == "Directory")

    def files(self, *, deep: bool = False) -> dict[str, float | None]:
        """When each file in this folder was written, by its path from here, in order."""
        from pyarrow.fs import FileSelector

        chosen = FileSelector(self.path, allow_not_found=True, recursive=deep)
        found = (file for file in self._system.get_file_info(chosen) if file.is_file)
        times = {file.path[len(self.path) + 1 :]: file.mtime for file in found}
        return {name: times[name] and times[name].timestamp() for name in sorted(times)}

    def open(self) -> IO[bytes]:
        """To read, and to seek in."""
        return Path(self.path).open("rb") if self.is_local else self._remote()

    def _remote(self) -> IO[bytes]:
        file: IO[bytes] = self._system.open_input_file(self.path)
        return file

    def read(self, limit: int) -> bytes:
        with self.open() as file:
            if file.seek(0, os.SEEK_END) > limit:
                raise InvalidInputError(f"{self} is larger than the limit of {limit // MIB} MiB.")
            file.seek(0)
            return file.read()

    @contextmanager
    def on_disk(self, limit: int) -> Iterator[Path]:
        """Itself, or a copy."""
        if self.is_local:
            yield Path(self.path)
            return
        with tempfile.TemporaryDirectory() as folder:
            (copy := Path(folder, Path(self.path).name)).write_bytes(self.read(limit))
            yield copy

    def file(self, name: str) -> Path:
        """The local file that a table in this folder names."""
        path = Path(name).expanduser()
        if not (self.is_local or path.is_absolute()):
            raise InvalidInputError(f"{name} needs a whole path, since the table is at an address.")
        return Path(self.path) / path

    def clip(self, name: str) -> Path | bytes:
        """The recording that a table in this folder names."""
        if self.is_local or Path(name).expanduser().is_absolute():
            return self.file(name)
        return (self / os.path.normpath(name).replace(os.sep, "/")).read(_MOST_CLIP_BYTES)

    def write(self, parts: Iterable[IO[bytes]], staging: "Place") -> None:
        """Join these files into this one, which appears whole or not at all.

        An upload that is broken off may be completed as it is closed, so it gets another name in
        the folder `staging`. An object store moves it by a copy of its own, which is atomic.
        """
        if self.is_local:
            Path(staging.path).mkdir(parents=True, exist_ok=True)
            with AtomicFile(self.path).open(Path(staging.path)) as file:
                for part in parts:
                    shutil.copyfileobj(part, file, MIB)
                file.flush()
                os.fsync(file.fileno())
            return
        upload = staging / os.urandom(12).hex()
        if self._system.type_name not in ("s3", "gcs"):  # which have no folders
            for folder in (staging.path, self.path.rpartition("/")[0]):
                self._system.create_dir(folder)
        with self._system.open_output_stream(upload.path) as stream:
            for part in parts:
                shutil.copyfileobj(part, stream, MIB)
        self._system.move(upload.path, self.path)

    def remove(self) -> None:
        with suppress(FileNotFoundError):
            self._system.delete_file(self.path)


@cache
def _connect(address: str) -> tuple[Any, str]:
    """The file system, and the path in it."""
    from pyarrow import fs

    try:
        if urlsplit(address).scheme in (*_PYARROW, "file"):
            system, path = fs.FileSystem.from_uri(address)
            return system, path
        import fsspec

        system, path = fsspec.url_to_fs(address)
    except ImportError as error:
        raise OptionalDependencyError(str(error)) from None
    except ValueError as error:
        raise InvalidInputError(f"{address.partition('?')[0]} cannot be opened: {error}") from None
    return fs.PyFileSystem(fs.FSSpecHandler(system)), path
