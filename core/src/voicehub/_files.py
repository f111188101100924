"""Files that appear whole or not at all.

Paths are plain strings here: pathlib adds measurably to the CPU of a saved call.
"""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

_CREATE = os.O_RDWR | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)


class AtomicFile:
    """A path that is known to be writable, before there is anything to write."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.path.expanduser(path)
        # Through a link, as `open` would write.
        self._target = os.path.realpath(self.path) if os.path.islink(self.path) else self.path
        self._mode = self._existing_mode()
        self._folder = folder = os.path.dirname(self._target) or os.curdir
        while not os.path.exists(folder) and folder != os.curdir:
            folder = os.path.dirname(folder) or os.curdir
        self._folder_exists = folder == self._folder
        if not _surely_writable(folder):  # find out, and learn the system's own reason
            probe, descriptor = self._create_in(folder)
            os.close(descriptor)
            os.unlink(probe)

    def _existing_mode(self) -> int | None:
        try:
            mode = os.stat(self._target).st_mode
        except FileNotFoundError:
            return None
        if stat.S_ISDIR(mode):
            raise IsADirectoryError(errno.EISDIR, "The output is a folder", self.path)
        if not stat.S_ISREG(mode) or not os.access(self._target, os.W_OK):
            raise PermissionError(errno.EACCES, "The output cannot be replaced", self.path)
        return stat.S_IMODE(mode)

    def _create_in(self, folder: str) -> tuple[str, int]:
        path = os.path.join(folder, f".voicehub-{os.urandom(6).hex()}.part")
        try:
            return path, os.open(path, _CREATE, 0o666)
        except OSError as error:
            reason = f"The output cannot be written ({error.strerror})"
            raise type(error)(error.errno, reason, self.path) from None

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """A new, seekable file, which takes the path's place only if the block ends well."""
        if not self._folder_exists:
            os.makedirs(self._folder, exist_ok=True)
        temporary, descriptor = self._create_in(self._folder)
        try:
            with open(descriptor, "w+b") as file:
                if self._mode not in (None, stat.S_IMODE(os.fstat(descriptor).st_mode)):
                    os.chmod(temporary, self._mode or 0)
                yield file
            os.replace(temporary, self._target)
        except BaseException:
            with suppress(OSError):
                os.unlink(temporary)
            raise


def _surely_writable(folder: str) -> bool:
    """Special file systems, which pass the permission check for root, have no free blocks."""
    posix = hasattr(os, "statvfs")
    return posix and os.access(folder, os.W_OK | os.X_OK) and os.statvfs(folder).f_bavail > 0
