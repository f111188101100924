"""Joins stored takes into the output's audio, with one take in memory at a time."""

from collections.abc import Iterator, Sequence

import numpy as np
import soxr

from voicehub import InvalidInputError
from voicehub.plugin import Samples
from voicehub_narrate.jobs.folder import JobFolder
from voicehub_narrate.publishing.levels import levelled
from voicehub_narrate.script.lines import Line

#: How far a line may be from the loudness that was asked for, in dB.
_TOLERANCE = 0.5
_AUDIBLE_STEP = 0.01


class Mix:
    """Lines in a row, each with a pause after it. The times are known before any sound is read."""

    def __init__(
        self,
        folder: JobFolder,
        lines: Sequence[Line],
        *,
        lead: float = 0,
        loudness: float | None = None,
        rate: int | None = None,
    ) -> None:
        self._folder, self.lines, self._loudness = folder, lines, loudness
        lengths = [folder.length(line.key) or (0, 1) for line in lines]
        self.rate = rate = rate or max(rate for _, rate in lengths)
        #: Where each line starts and ends, in samples.
        self.spans: list[tuple[int, int]] = []
        self.length = round(lead * rate)
        for line, (count, own_rate) in zip(lines, lengths, strict=True):
            end = self.length + round(count * rate / own_rate / line.voice.tempo)
            self.spans.append((self.length, end))
            self.length = end + round(line.pause * rate)

    def blocks(self) -> Iterator[Samples]:
        """The audio, in order: a block for each line, and silence between them."""
        position = 0
        for line, (start, end) in zip(self.lines, self.spans, strict=True):
            yield from self._silence(start - position)
            samples = self._sound(line)
            # Resampling and tempo each round the length, which may end a sample off its span.
            samples = np.pad(samples, (0, max(0, end - start - len(samples))))[: end - start]
            yield _soft_edges(samples, self.rate) if len(self.lines) > 1 else samples
            position = end
        yield from self._silence(self.length - position)

    def _silence(self, count: int) -> Iterator[Samples]:
        for start in range(0, count, self.rate):
            yield np.zeros(min(self.rate, count - start), np.float32)

    def _sound(self, line: Line) -> Samples:
        audio = self._folder.audio(line.key)
        samples = audio.samples
        if audio.sample_rate != self.rate:
            samples = soxr.resample(samples, audio.sample_rate, self.rate)
        if line.voice.tempo != 1:
            from voicehub_audio.internal import stretched

            samples = stretched(samples, self.rate, line.voice.tempo)
        return samples if self._loudness is None else self._levelled(line, samples, self._loudness)

    def _levelled(self, line: Line, samples: Samples, loudness: float) -> Samples:
        samples, level = levelled(samples, self.rate, loudness)
        may_be_silent = line.voice.min_audio_seconds == 0
        if abs(level - loudness) > _TOLERANCE and not may_be_silent:
            raise InvalidInputError(
                f"{line.name} ({line.text[:40]!r}) reaches only {level:.1f} dB, and not a "
                f"loudness of {loudness:g}. Ask for less, or for off. The takes are kept."
            )
        return samples


def _soft_edges(samples: Samples, rate: int) -> Samples:
    """Fade 2 ms at an edge that is far from zero, where it would click."""
    ramp = np.linspace(0, 1, min(rate // 500, len(samples)), dtype=np.float32)
    for edge in (samples, samples[::-1]):
        if len(edge) and abs(edge[0]) > _AUDIBLE_STEP:
            edge[: len(ramp)] *= ramp
    return samples
