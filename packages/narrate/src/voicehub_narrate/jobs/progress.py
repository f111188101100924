"""How far a job has come."""

import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    """A job's state, as `JobSettings.on_progress` gets it."""

    #: Pieces that are stored or have failed, those of earlier runs included.
    done: int
    #: The different pieces in the job.
    total: int
    #: The length of all stored takes.
    audio_seconds: float
    #: Seconds of audio for each second of this run; None until it has finished a piece.
    speed: float | None
    #: An estimate; None while `speed` is.
    seconds_left: float | None


class Meter:
    """Reports progress, and estimates the time left from the characters spoken in this run."""

    def __init__(self, pieces: int, tell: Callable[[Progress], object] | None) -> None:
        self._total, self._tell = pieces, tell
        self._done = self._characters = self._characters_left = 0
        self._earlier_seconds = self._seconds = 0.0
        self._start = time.monotonic()

    def skip(self, seconds: float) -> None:
        """Count a piece that an earlier run stored."""
        self._done += 1
        self._earlier_seconds += seconds

    def begin(self, characters: int) -> None:
        """Start the clock, with this many characters to speak."""
        self._characters_left, self._start = characters, time.monotonic()
        self._report()

    def advance(self, characters: int, seconds: float) -> None:
        """Count a piece that this run stored, or that failed."""
        self._done += 1
        self._characters += characters
        self._characters_left -= characters
        self._seconds += seconds
        self._report()

    def _report(self) -> None:
        if self._tell:
            elapsed = max(time.monotonic() - self._start, 1e-9)
            speed = left = None
            if self._characters:
                speed = self._seconds / elapsed
                left = elapsed * self._characters_left / self._characters
            seconds = self._earlier_seconds + self._seconds
            self._tell(Progress(self._done, self._total, seconds, speed, left))
