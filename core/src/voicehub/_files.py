"""Files that appear whole or not at all."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


class AtomicFile:
    """A path that is known to be writable, before there is anything to write."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.path.expanduser(path)  # noqa: PTH111 - pathlib's raises for "~name.wav"
        target = Path(self.path)
        self._target = target = target.resolve() if target.is_symlink() else target
        if target.is_dir():
            raise IsADirectoryError(errno.EISDIR, "The output is a folder", self.path)
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise PermissionError(errno.EACCES, "The output cannot be replaced", self.path)
        # Only a trial gives the system's own reason, and finds file systems that take no files.
        self._create_in(next(filter(Path.exists, target.parents))).unlink()

    def _create_in(self, folder: Path) -> Path:
        temporary = folder / f".voicehub-{os.urandom(6).hex()}.part"
        try:
            temporary.touch(exist_ok=False)
        except OSError as error:
            reason = f"The output cannot be written ({error.strerror})"
            raise type(error)(error.errno, reason, self.path) from None
        return temporary

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """A new, seekable file, which takes the path's place only if the block ends well."""
        self._target.parent.mkdir(parents=True, exist_ok=True)
        temporary = self._create_in(self._target.parent)
        try:
            with temporary.open("r+b") as file:
                with suppress(OSError):  # no file to replace, or a file system without modes
                    shutil.copymode(self._target, temporary)
                yield file
            temporary.replace(self._target)
        except BaseException:
            temporary.unlink(missing_ok=True)
            raise
