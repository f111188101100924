"""The job folder. Every file in it appears whole or not at all.

job.json          the format's version
lock              held by the one run that may write
takes/KEY.wav     a piece's take, and in KEY.json its verdict
notes/KEY.json    the take's checksum and warnings; a take without notes is valid too
words/KEY.json    when each of the take's words is said, if that is known
voices/KEY.wav    the sample of a voice that the model invented, and in KEY.json its text
written.jsonl     the files that the job wrote outside this folder
unfinished/       files that are being written
"""

import errno
import hashlib
import json
import os
import wave
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from filelock import FileLock, Timeout

from voicehub import InvalidInputError
from voicehub.plugin import AtomicFile, Audio, Word, pcm16, wav_header
from voicehub_narrate.jobs.takes import Judgement

FORMAT = 1
_HEADER_BYTES = 44


@dataclass(frozen=True)
class Notes:
    """What is known of a take from the call that made it."""

    #: The call's option, which the take has met. None is the default bound.
    min_audio_seconds: float | None
    warnings: Sequence[str]
    #: Whether it was made to be checked. The default check leaves any other stored take alone.
    to_check: bool = False


class JobFolder:
    """Reads and writes one job's files. Write only inside `locked`."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Create the folder, and lock it. The lock is freed even if the process is killed."""
        version, unfinished = self.path / "job.json", self.path / "unfinished"
        if self.path.is_file():
            raise InvalidInputError(f"{self.path} is a file. Name another job folder.")
        AtomicFile(version)
        self.path.mkdir(parents=True, exist_ok=True)
        if not version.exists() and not all(map(_is_from_a_start, self.path.iterdir())):
            raise InvalidInputError(f"{self.path} holds other files. Name another job folder.")
        with ExitStack() as stack:
            try:
                stack.enter_context(FileLock(self.path / "lock", timeout=0))
            except Timeout:
                raise InvalidInputError(
                    f"Another run is using {self.path}. Wait for it to end, or stop it."
                ) from None
            if version.exists() and (found := read_json(version).get("format")) != FORMAT:
                if not isinstance(found, int):
                    raise InvalidInputError(
                        f"{version} is not VoiceHub's. Name another job folder."
                    )
                raise InvalidInputError(
                    f"{self.path} has format {found}, and this release reads format {FORMAT}. "
                    "Use the release that made it, or name another job folder."
                )
            unfinished.mkdir(exist_ok=True)
            for left_over in unfinished.glob(".voicehub-*.part"):
                left_over.unlink()
            if not version.exists():
                self.write_json(version, {"format": FORMAT})
            yield

    @contextmanager
    def writing(self, path: Path) -> Iterator[BinaryIO]:
        """A new file, which is on the disk before it takes the path's place."""
        try:
            with AtomicFile(path).open(self.path / "unfinished") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            remedy = "Make room, and run it again to resume. It was writing"
            message = f"{os.strerror(error.errno)}. {remedy}"
            raise OSError(error.errno, message, error.filename or str(path)) from None

    def write_json(self, path: Path, value: Any) -> None:
        """Write `value` to `path`, atomically."""
        with self.writing(path) as file:
            file.write(as_json(value))

    def _take(self, key: str) -> Path:
        return self.path / "takes" / f"{key}.wav"

    def _notes(self, key: str) -> Path:
        return self.path / "notes" / f"{key}.json"

    def is_intact(self, key: str) -> bool:
        """Whether the take is there, with a sound header and the checksum in its notes, if any."""
        if not self.length(key):
            return False
        path = self._notes(key)
        return not path.exists() or read_json(path).get("crc32") == _crc32(self._take(key))

    def has_copy_of(self, path: Path) -> bool:
        """Whether a file is byte for byte one of the takes."""
        return hashlib.sha256(path.read_bytes()).digest() in self._digests

    @cached_property
    def _digests(self) -> set[bytes]:
        return {hashlib.sha256(t.read_bytes()).digest() for t in self.path.glob("takes/*.wav")}

    def notes(self, key: str) -> Notes | None:
        """A take's notes. None for a take that was stored without any."""
        if not (found := read_json(self._notes(key))):
            return None
        to_check = bool(found.get("to_check"))
        return Notes(found.get("min_audio_seconds"), found.get("warnings", ()), to_check)

    def words(self, key: str) -> list[Word]:
        """A take's words, with spans in its text. None are known for a take that replaced it."""
        found = read_json(self.path / "words" / f"{key}.json")
        with suppress(TypeError, ValueError):
            if found and found.get("crc32") == _crc32(self._take(key)):
                return [
                    Word(text, (a, b), start, end)
                    for text, a, b, start, end in found.get("words", ())
                ]
        return []

    def store_words(self, key: str, words: Sequence[Word]) -> None:
        """Store the words of the take that is there now."""
        rows = [(w.text, *w.span, round(w.start, 3), round(w.end, 3)) for w in words]
        facts = {"crc32": _crc32(self._take(key)), "words": rows}
        self.write_json(self.path / "words" / f"{key}.json", facts)

    def length(self, key: str) -> tuple[int, int] | None:
        """A take's samples and rate; None if there is no such take, or its header is damaged."""
        return _length(self._take(key))

    def seconds(self, key: str) -> float:
        """A take's length, or 0 if there is none."""
        samples, rate = self.length(key) or (0, 1)
        return samples / rate

    def audio(self, key: str) -> Audio:
        """A stored take's samples."""
        return _read_audio(self._take(key))

    def store(self, key: str, audio: Audio, notes: Notes, words: Sequence[Word] = ()) -> None:
        """Store a take, and drop the verdict on the one that it replaces."""
        # First, so that no kill can leave a verdict beside a take that it is not about.
        self._take(key).with_suffix(".json").unlink(missing_ok=True)
        self._write_audio(self._take(key), audio, self._notes(key), asdict(notes))
        if words:
            self.store_words(key, words)

    def judgement(self, key: str) -> Judgement | None:
        """The stored verdict on a take, if there is one."""
        with suppress(TypeError):
            return Judgement(**read_json(self._take(key).with_suffix(".json")))
        return None

    def judge(self, key: str, judgement: Judgement) -> None:
        """Store the verdict on a take."""
        self.write_json(self._take(key).with_suffix(".json"), asdict(judgement))

    def sample_path(self, key: str) -> Path:
        """Where a voice's sample is kept."""
        return self.path / "voices" / f"{key}.wav"

    def sample(self, key: str) -> tuple[Audio, str] | None:
        """A voice's stored sample and its text. None if there is none, or it is damaged."""
        path = self.sample_path(key)
        found = read_json(path.with_suffix(".json"))
        if found.get("text") and _length(path) and found.get("crc32") in (None, _crc32(path)):
            return _read_audio(path), found["text"]
        return None

    def store_sample(self, key: str, audio: Audio, text: str) -> None:
        """Store the take that other pieces of a voice clone."""
        path = self.sample_path(key)
        self._write_audio(path, audio, path.with_suffix(".json"), {"text": text})

    def _write_audio(
        self, path: Path, audio: Audio, json_path: Path, facts: dict[str, Any]
    ) -> None:
        """Write a WAV file, and `facts` with its checksum into `json_path`."""
        data = wav_header(audio.sample_rate, 2 * len(audio.samples)) + pcm16(audio.samples)
        with self.writing(path) as file:
            file.write(data)
            # The JSON goes between the write and the rename: a full disk then leaves the old pair,
            # and a kill leaves a mismatch, which is made again.
            file.flush()
            self.write_json(json_path, {**facts, "crc32": zlib.crc32(data)})


def as_json(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False, indent=1).encode(errors="replace")


def _is_from_a_start(path: Path) -> bool:
    """Whether a run that was killed before it wrote job.json may have left this."""
    return path.name == "unfinished" or (path.name == "lock" and not path.stat().st_size)


def read_json(path: Path) -> dict[str, Any]:
    with suppress(FileNotFoundError, IsADirectoryError, ValueError, RecursionError):
        value = json.loads(path.read_bytes())
        return value if isinstance(value, dict) else {}
    return {}


def _length(path: Path) -> tuple[int, int] | None:
    """A WAV file's samples and rate, if its header is the one that `_write_audio` gives it."""
    with suppress(FileNotFoundError, NotADirectoryError), path.open("rb", buffering=0) as file:
        header, size = file.read(_HEADER_BYTES), path.stat().st_size - _HEADER_BYTES
        rate = int.from_bytes(header[24:28], "little")
        if size > 0 and 0 < rate < 2**31 and header == wav_header(rate, size):
            return size // 2, rate
    return None


def _crc32(path: Path) -> int:
    return zlib.crc32(path.read_bytes())


def _read_audio(path: Path) -> Audio:
    with wave.open(str(path)) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), "<i2").astype(np.float32)
        samples /= 32768
        return Audio(samples, file.getframerate())
