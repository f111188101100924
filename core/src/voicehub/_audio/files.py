"""Output files, which appear whole or not at all."""

import errno
import os
import stat
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from voicehub._adapter import Audio
from voicehub._audio.codecs import encode_other
from voicehub._audio.pcm import pcm16
from voicehub._audio.wav import wav_header

_BLOCK = 2**16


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
        self.path = Path(path).expanduser()
        # Through a link, as `open` would write.
        self._target = self.path.resolve() if self.path.is_symlink() else self.path
        self._mode = self._existing_mode()
        _check_format(self.path.suffix.lower())
        folder = self._target.parent
        while not folder.exists() and folder != folder.parent:
            folder = folder.parent
        # Permission bits do not tell: mounts and special file systems refuse too.
        os.close(self._create(probe := self._temporary(folder)))
        probe.unlink()

    def _existing_mode(self) -> int | None:
        try:
            mode = self._target.stat().st_mode
        except FileNotFoundError:
            return None
        if stat.S_ISDIR(mode):
            raise IsADirectoryError(errno.EISDIR, "The output is a folder", str(self.path))
        if not stat.S_ISREG(mode) or not os.access(self._target, os.W_OK):
            raise PermissionError(errno.EACCES, "The output cannot be replaced", str(self.path))
        return stat.S_IMODE(mode)

    def _temporary(self, folder: Path) -> Path:
        return folder / f".voicehub-{os.urandom(6).hex()}.part"

    def _create(self, path: Path) -> int:
        try:
            return os.open(
                path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0), 0o666
            )
        except OSError as error:
            reason = f"The output cannot be written ({error.strerror})"
            raise type(error)(error.errno, reason, str(self.path)) from None

    def write(self, audio: Audio) -> str:
        if self._mode is None:
            self._target.parent.mkdir(parents=True, exist_ok=True)
        temporary = self._temporary(self._target.parent)
        try:
            with os.fdopen(self._create(temporary), "wb") as file:
                file.writelines(encode(audio, self.path.suffix.lower()))
            if self._mode is not None:
                temporary.chmod(self._mode)
            temporary.replace(self._target)
        except BaseException:
            temporary.unlink(missing_ok=True)
            raise
        return str(self.path)
