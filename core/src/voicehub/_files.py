"""The guard of every file that is written: whole or not at all, and never over an input."""

import errno
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import BinaryIO
from urllib.parse import unquote

from voicehub.errors import InvalidInputError

_LONGEST_PATH = 4096


class Inputs:
    """The files that a call reads: every path among `values`, and in their lists and mappings."""

    def __init__(self, *values: object) -> None:
        self.names = list(_names(values))

    @cached_property
    def _by_identity(self) -> dict[tuple[int, int] | None, str]:
        return {_identity(name): name for name in self.names}

    def refuse(self, output: str | os.PathLike[str]) -> None:
        """Raise `InvalidInputError` if `output` is one of them, by any spelling or link."""
        if (identity := _identity(output)) and (name := self._by_identity.get(identity)):
            problem = f"The input {name} would be replaced by {output}."
            raise InvalidInputError(f"{problem} Name another output.")


def _names(values: Iterable[object]) -> Iterator[str]:
    for value in values:
        if isinstance(value, Inputs):
            yield from value.names
        elif isinstance(value, Mapping | list | tuple | set):
            yield from _names(value.values() if isinstance(value, Mapping) else value)
        elif isinstance(value, str | os.PathLike) and len(name := str(value)) < _LONGEST_PATH:
            yield name


def _identity(name: str | os.PathLike[str]) -> tuple[int, int] | None:
    url = re.match("(?i)file://(?:localhost)?(/.*)", str(name))
    with suppress(OSError, ValueError, RuntimeError):
        status = Path(unquote(url[1]) if url else name).expanduser().stat()
        return status.st_dev, status.st_ino
    return None


class AtomicFile:
    """A path that is known to be writable, before there is anything to write.

    It is none of `inputs`. Without `replace`, no other file may be there, now or when it is done.
    """

    def __init__(
        self, path: str | os.PathLike[str], inputs: Inputs | None = None, *, replace: bool = True
    ) -> None:
        self.path = os.path.expanduser(path)  # noqa: PTH111 - pathlib's raises for "~name.wav"
        if address := re.match(r"([A-Za-z][\w+.-]+):/", self.path):
            raise InvalidInputError(f"Cannot write to {address[1]}:// addresses. Use a local path.")
        # Also through "..", after a folder that does not exist yet.
        self._target = target = Path(os.path.realpath(self.path))
        self._replace = replace
        if inputs:
            inputs.refuse(self.path if Path(self.path).exists() else target)
        if target.is_dir():
            raise IsADirectoryError(errno.EISDIR, "The output is a folder", self.path)
        if target.exists() and not replace:
            raise FileExistsError(errno.EEXIST, "The output exists", self.path)
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise PermissionError(errno.EACCES, "The output cannot be replaced", self.path)
        # Only a trial gives the system's own reason, and finds file systems that take no files.
        try:  # on Linux it has no name, so a kill leaves nothing behind
            tempfile.TemporaryFile(dir=next(filter(Path.exists, target.parents))).close()
        except OSError as error:
            reason = f"The output cannot be written ({error.strerror})"
            raise type(error)(error.errno, reason, self.path) from None

    @contextmanager
    def open(self, staging: Path | None = None) -> Iterator[BinaryIO]:
        """A new, seekable file, which takes the path's place only if the block ends well.

        Until then it lies beside the path, or in the folder `staging`.
        """
        temporary = (staging or self._folder()) / f".voicehub-{os.urandom(6).hex()}.part"
        temporary.touch(exist_ok=False)
        try:
            with temporary.open("r+b") as file:
                with suppress(OSError):  # no file to replace, or a file system without modes
                    shutil.copymode(self._target, temporary)
                yield file
            try:
                self._commit(temporary)
            except OSError as error:
                if error.errno != errno.EXDEV:
                    raise
                with temporary.open("rb") as staged, self.open() as copy:
                    shutil.copyfileobj(staged, copy)
        finally:
            temporary.unlink(missing_ok=True)

    def _folder(self) -> Path:
        self._target.parent.mkdir(parents=True, exist_ok=True)
        return self._target.parent

    def _commit(self, temporary: Path) -> None:
        self._folder()
        if not self._replace:
            with suppress(OSError):
                return os.link(temporary, self._target)
            self._target.touch(exist_ok=False)  # another writer was first, or there are no links
        temporary.replace(self._target)
        return None
