"""The result of `generate`."""

import base64
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from voicehub._files import Inputs
from voicehub._media.audio.files import OutputFile, encode
from voicehub._types import Audio, Samples, Word
from voicehub.errors import InvalidInputError


@dataclass(eq=False)
class TTSOutput:
    """Mono float32 speech. It unpacks as `(audio, sample_rate)`, and plays in a notebook."""

    audio: Samples
    sample_rate: int
    file_path: str | os.PathLike[str] | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    #: With `word_timings`, each word of the text that is spoken.
    words: tuple[Word, ...] = ()
    _inputs: Inputs = field(default_factory=Inputs, init=False, repr=False)

    def __post_init__(self) -> None:
        rate: object = self.sample_rate
        if isinstance(rate, bool) or not isinstance(rate, Integral) or int(rate) <= 0:
            raise InvalidInputError("sample_rate must be a positive integer.")
        self.sample_rate = int(rate)
        self.audio = np.asarray(self.audio, dtype=np.float32)
        if self.audio.ndim != 1:
            raise InvalidInputError("audio must be mono: an array of one dimension.")

    @property
    def path(self) -> Path | None:
        """`file_path` as a `Path`, if the speech was saved."""
        return Path(self.file_path) if self.file_path else None

    def save(self, file_path: str | os.PathLike[str]) -> str:
        """Write the format that the suffix names, over any file but one that the call read."""
        file = OutputFile(file_path, self._inputs)
        self.file_path = file.write(Audio(self.audio, self.sample_rate))
        return self.file_path

    def to_dict(self) -> dict[str, Any]:
        """The fields that are set."""
        optional = {"file_path": self.file_path, "metadata": self.metadata, "words": self.words}
        return {"audio": self.audio, "sample_rate": self.sample_rate} | {
            name: value for name, value in optional.items() if value
        }

    def __iter__(self) -> Iterator[Any]:
        return iter((self.audio, self.sample_rate))

    def __getitem__(self, key: str | int | slice) -> Any:
        return self.to_dict()[key] if isinstance(key, str) else tuple(self)[key]

    def _repr_html_(self) -> str:
        blocks = encode(Audio(self.audio, self.sample_rate), ".wav")
        wav = base64.b64encode(b"".join(blocks)).decode()
        return f'<audio controls src="data:audio/wav;base64,{wav}"></audio>'
