"""What a transcriber takes and gives."""

from collections.abc import Callable
from dataclasses import dataclass

from voicehub.plugin import Samples

RATE = 16000


@dataclass(frozen=True)
class Transcript:
    text: str
    #: When the last word ends, in seconds, if the transcriber tells.
    end: float | None = None


#: Takes samples at `RATE`, and an ISO 639 code.
Transcriber = Callable[[Samples, str | None], Transcript]
