"""What a transcriber takes and gives."""

from dataclasses import dataclass
from typing import Protocol

from voicehub.plugin import Samples

RATE = 16000


@dataclass(frozen=True)
class Transcript:
    text: str
    #: When the last word ends, in seconds, if the transcriber tells.
    end: float | None = None


class Transcriber(Protocol):
    def __call__(self, samples: Samples, language: str | None, /) -> Transcript:
        """`samples` are at `RATE`, and `language` is an ISO 639 code."""
