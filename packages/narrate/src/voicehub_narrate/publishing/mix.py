"""Joins stored takes into the output's audio, with one take in memory at a time."""

from collections.abc import Iterator, Sequence

import numpy as np
import soxr

from voicehub import InvalidInputError
from voicehub.plugin import Samples
from voicehub_narrate.jobs.folder import JobFolder
from voicehub_narrate.jobs.voice import Piece
from voicehub_narrate.publishing.levels import levelled

#: How far a piece may be from the loudness that was asked for, in dB.
_TOLERANCE = 0.5
_AUDIBLE_STEP = 0.01


class Mix:
    """Pieces in a row, each with a pause after it. The times are known before any sound is read."""

    def __init__(
        self,
        folder: JobFolder,
        parts: Sequence[tuple[Piece, float]],
        *,
        lead: float = 0,
        loudness: float | None = None,
        rate: int | None = None,
    ) -> None:
        self._folder, self.parts, self._loudness = folder, parts, loudness
        lengths = [folder.length(piece.key) or (0, 1) for piece, _ in parts]
        self.rate = rate = rate or max(rate for _, rate in lengths)
        #: Where each piece starts and ends, in samples.
        self.spans: list[tuple[int, int]] = []
        self.length = round(lead * rate)
        for (piece, pause), (count, own_rate) in zip(parts, lengths, strict=True):
            end = self.length + round(count * rate / own_rate / piece.speaker.tempo)
            self.spans.append((self.length, end))
            self.length = end + round(pause * rate)

    def blocks(self) -> Iterator[Samples]:
        """The audio, in order: a block for each piece, and silence between them."""
        position = 0
        for (piece, _), (start, end) in zip(self.parts, self.spans, strict=True):
            yield from self._silence(start - position)
            samples = self._sound(piece)
            # Resampling and tempo each round the length, which may end a sample off its span.
            samples = np.pad(samples, (0, max(0, end - start - len(samples))))[: end - start]
            yield _soft_edges(samples, self.rate) if len(self.parts) > 1 else samples
            position = end
        yield from self._silence(self.length - position)

    def _silence(self, count: int) -> Iterator[Samples]:
        for start in range(0, count, self.rate):
            yield np.zeros(min(self.rate, count - start), np.float32)

    def _sound(self, piece: Piece) -> Samples:
        audio = self._folder.audio(piece.key)
        samples = audio.samples
        if audio.sample_rate != self.rate:
            samples = soxr.resample(samples, audio.sample_rate, self.rate)
        if piece.speaker.tempo != 1:
            from voicehub_audio import Tempo

            tempo = Tempo(piece.speaker.tempo, self.rate)
            samples = np.concatenate([tempo.feed(samples), tempo.finish()])
        return samples if self._loudness is None else self._levelled(piece, samples, self._loudness)

    def _levelled(self, piece: Piece, samples: Samples, loudness: float) -> Samples:
        samples, level = levelled(samples, self.rate, loudness)
        may_be_silent = piece.speaker.min_audio_seconds == 0
        if abs(level - loudness) > _TOLERANCE and not may_be_silent:
            raise InvalidInputError(
                f"{piece.name} ({piece.text[:40]!r}) reaches only {level:.1f} dB, and not a "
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
