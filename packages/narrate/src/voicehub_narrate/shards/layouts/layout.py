"""What every layout stores, and how it is asked to."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import IO, Any, ClassVar

# Readers end a key at its first dot, and pass over names that start with two underscores. The
# rest would be trouble in a file's name, once the audio is unpacked.
_NOT_IN_A_KEY = re.compile(r'[%./\\:*?"<>|]|^[_-]')


@dataclass(frozen=True)
class Spoken:
    """A row that is done."""

    id: str
    text: str
    spoken: str
    #: A whole file.
    audio: bytes
    sample_rate: int
    seconds: float
    #: Whether a checker heard all of it.
    checked: bool
    warnings: list[str]
    #: The `text`, `start` and `end` of each written word, if its voice times them.
    words: list[dict[str, Any]]

    @property
    def key(self) -> str:
        """The name of its audio, less the suffix."""
        return _NOT_IN_A_KEY.sub(lambda found: f"%{ord(found[0]):02X}", self.id)


@dataclass(frozen=True)
class Layout(ABC):
    """A damaged file raises `ValueError`."""

    suffix: ClassVar[str]
    #: That of the audio.
    format: str

    @abstractmethod
    def pack(
        self, rows: Iterable[Spoken], receipt: Callable[[], str], scratch: IO[bytes]
    ) -> list[IO[bytes]]:
        """The parts of a shard's file, to be read. The receipt is asked for after the last row."""

    @abstractmethod
    def receipt(self, file: IO[bytes]) -> str:
        """Read with little of the file."""

    @abstractmethod
    def rows(self, file: IO[bytes]) -> Iterator[Spoken]:
        """As they were packed."""
