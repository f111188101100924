"""The job folder. Every file in it appears whole or not at all.

job.json          the format's version
lock              held by the one run that may write
takes/KEY.wav     a piece's take, and in KEY.json its verdict
voices/KEY.wav    the sample of a voice that the model invented, and in KEY.json its text
unfinished/       files that are being written
"""

import errno
import json
import os
import shutil
import wave
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from filelock import FileLock, Timeout

from voicehub import InvalidInputError
from voicehub.plugin import AtomicFile, Audio, pcm16, wav_header

FORMAT = 1
_HEADER_BYTES = 44


@dataclass(frozen=True)
class Judgement:
    """A stored verdict."""

    #: The checker's `repr`, or None if the user accepted the take.
    checker: str | None
    ok: bool
    heard: str = ""
    reason: str = ""
    #: How many takes were judged, up to this one.
    takes: int = 1


class JobFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system frees the lock when its process ends, however that happens."""
        version, unfinished = self.path / "job.json", self.path / "unfinished"
        if self.path.is_file():
            raise InvalidInputError(f"{self.path} is a file. Name another job folder.")
        self.path.mkdir(parents=True, exist_ok=True)
        names = {child.name for child in self.path.iterdir()}
        if names - {"lock", "unfinished"} and not version.exists():
            raise InvalidInputError(f"{self.path} holds other files. Name another job folder.")
        with ExitStack() as stack:
            try:
                stack.enter_context(FileLock(self.path / "lock", timeout=0))
            except Timeout:
                raise InvalidInputError(
                    f"Another run is using {self.path}. Wait for it to end, or stop it."
                ) from None
            if version.exists() and (found := _read_json(version).get("format")) != FORMAT:
                raise InvalidInputError(
                    f"{self.path} has format {found}, and this release reads format {FORMAT}. "
                    "Use the release that made it, or name another job folder."
                )
            unfinished.mkdir(exist_ok=True)
            for left_over in unfinished.glob("*.part"):
                left_over.unlink()
            if not version.exists():
                self.write_json(version, {"format": FORMAT})
            yield

    @contextmanager
    def writing(self, path: Path) -> Iterator[BinaryIO]:
        """A file that becomes `path` if the block ends well. A kill leaves nothing beside it."""
        temporary = self.path / "unfinished" / f"{os.urandom(8).hex()}.part"
        try:
            with temporary.open("w+b") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.is_file():
                shutil.copymode(path, temporary)
            _move(temporary, path)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            remedy = "Make room, and run it again to resume. It was writing"
            raise OSError(error.errno, f"{error.strerror}. {remedy}", str(path)) from None
        finally:
            temporary.unlink(missing_ok=True)

    def write_json(self, path: Path, value: Any) -> None:
        with self.writing(path) as file:
            file.write(json.dumps(value, ensure_ascii=False, indent=1).encode(errors="replace"))

    def _take(self, key: str) -> Path:
        return self.path / "takes" / f"{key}.wav"

    def length(self, key: str) -> tuple[int, int] | None:
        """A take's samples and rate; None if there is no such take, or it is damaged."""
        return _length(self._take(key))

    def seconds(self, key: str) -> float:
        samples, rate = self.length(key) or (0, 1)
        return samples / rate

    def audio(self, key: str) -> Audio:
        return _read_audio(self._take(key))

    def store(self, key: str, audio: Audio) -> None:
        # First, so that no kill can leave a verdict beside a take that it is not about.
        self._take(key).with_suffix(".json").unlink(missing_ok=True)
        self._write_audio(self._take(key), audio)

    def judgement(self, key: str) -> Judgement | None:
        with suppress(TypeError):
            return Judgement(**_read_json(self._take(key).with_suffix(".json")))
        return None

    def judge(self, key: str, judgement: Judgement) -> None:
        self.write_json(self._take(key).with_suffix(".json"), asdict(judgement))

    def sample(self, key: str) -> tuple[Audio, str] | None:
        path = self.path / "voices" / f"{key}.wav"
        text = _read_json(path.with_suffix(".json")).get("text")
        return (_read_audio(path), text) if text and _length(path) else None

    def store_sample(self, key: str, audio: Audio, text: str) -> None:
        path = self.path / "voices" / f"{key}.wav"
        self.write_json(path.with_suffix(".json"), {"text": text})
        self._write_audio(path, audio)

    def _write_audio(self, path: Path, audio: Audio) -> None:
        with self.writing(path) as file:
            file.write(wav_header(audio.sample_rate, 2 * len(audio.samples)))
            file.write(pcm16(audio.samples))


def _move(source: Path, path: Path) -> None:
    try:
        source.replace(path)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        if path.is_symlink():  # replaced, as above, and not followed
            path.unlink()
        with source.open("rb") as old, AtomicFile(path).open() as new:
            shutil.copyfileobj(old, new)


def _read_json(path: Path) -> dict[str, Any]:
    with suppress(FileNotFoundError, ValueError):
        value = json.loads(path.read_bytes())
        return value if isinstance(value, dict) else {}
    return {}


def _length(path: Path) -> tuple[int, int] | None:
    missing = FileNotFoundError, NotADirectoryError
    with suppress(*missing, EOFError, wave.Error), wave.open(str(path)) as file:
        if 0 < 2 * file.getnframes() == path.stat().st_size - _HEADER_BYTES:
            return file.getnframes(), file.getframerate()
    return None


def _read_audio(path: Path) -> Audio:
    with wave.open(str(path)) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), "<i2").astype(np.float32)
        samples /= 32768
        return Audio(samples, file.getframerate())
