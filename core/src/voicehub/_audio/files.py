"""Output files, which appear whole or not at all.

Paths are plain strings here: pathlib adds measurably to the CPU of a saved call.
"""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

import numpy as np

from voicehub._adapter import Audio
from voicehub._audio.codecs import encode_other
from voicehub._audio.pcm import pcm16
from voicehub._audio.wav import wav_header

_BLOCK = 2**17
_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)


def encode(audio: Audio, suffix: str) -> Iterator[bytes]:
    """A file's bytes. WAV comes in blocks, so that saving needs no second copy of the audio."""
    if suffix not in (".wav", ".wave"):
        yield encode_other(audio, suffix)
        return
    yield wav_header(audio.sample_rate, 2 * len(audio.samples))
    for start in range(0, len(audio.samples), _BLOCK):
        yield pcm16(audio.samples[start : start + _BLOCK])


@cache
def _check_format(suffix: str) -> None:
    next(encode(Audio(np.zeros(2400, np.float32), 24000), suffix))


class OutputFile:
    """A path that is known to be writable, before there is anything to write."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = os.path.expanduser(path)
        self._suffix = os.path.splitext(self._path)[1].lower()
        # Through a link, as `open` would write.
        self._target = os.path.realpath(self._path) if os.path.islink(self._path) else self._path
        self._mode = self._existing_mode()
        _check_format(self._suffix)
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
            raise IsADirectoryError(errno.EISDIR, "The output is a folder", self._path)
        if not stat.S_ISREG(mode) or not os.access(self._target, os.W_OK):
            raise PermissionError(errno.EACCES, "The output cannot be replaced", self._path)
        return stat.S_IMODE(mode)

    def _create_in(self, folder: str) -> tuple[str, int]:
        path = os.path.join(folder, f".voicehub-{os.urandom(6).hex()}.part")
        try:
            return path, os.open(path, _CREATE, 0o666)
        except OSError as error:
            reason = f"The output cannot be written ({error.strerror})"
            raise type(error)(error.errno, reason, self._path) from None

    def write(self, audio: Audio) -> str:
        if not self._folder_exists:
            os.makedirs(self._folder, exist_ok=True)
        temporary, descriptor = self._create_in(self._folder)
        try:
            with open(descriptor, "wb") as file:
                if self._mode not in (None, stat.S_IMODE(os.fstat(descriptor).st_mode)):
                    os.chmod(temporary, self._mode or 0)
                file.writelines(encode(audio, self._suffix))
            os.replace(temporary, self._target)
        except BaseException:
            with suppress(OSError):
                os.unlink(temporary)
            raise
        return self._path


def _surely_writable(folder: str) -> bool:
    """Special file systems, which pass the permission check for root, have no free blocks."""
    posix = hasattr(os, "statvfs")
    return posix and os.access(folder, os.W_OK | os.X_OK) and os.statvfs(folder).f_bavail > 0
