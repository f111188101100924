"""Joining pieces without a click."""

import numpy as np

from voicehub._media.text.pieces import Piece
from voicehub._types import Audio, Samples
from voicehub.errors import LLMBackendRequestError

_AUDIBLE_STEP = 0.01
_SECONDS = 0.002


class Seams:
    """Spreads a step between two pieces over the first 2 ms of the second.

    Unlike a crossfade this holds nothing back, and neither drops nor adds a sample. Pieces
    that meet in silence, as most do, are left exactly as they are.
    """

    def __init__(self) -> None:
        self._piece: Piece | None = None
        self._rate = 0
        self._last = 0.0
        self._correction: Samples = np.zeros(0, np.float32)

    def smooth(self, audio: Audio, piece: Piece) -> Samples:
        samples = audio.samples
        if self._rate and audio.sample_rate != self._rate:
            raise LLMBackendRequestError(
                f"The sample rate changed from {self._rate} to {audio.sample_rate} Hz mid-speech."
            )
        if self._piece and piece is not self._piece:
            step = 0 if piece.pause else self._last - float(samples[0])  # a pause stays exact
            length = round(_SECONDS * self._rate) if abs(step) > _AUDIBLE_STEP else 0
            self._correction = np.linspace(step, 0, length, dtype=np.float32)
        if len(self._correction):
            now, self._correction = np.split(self._correction, [len(samples)])
            samples = np.concatenate([(samples[: len(now)] + now).clip(-1, 1), samples[len(now) :]])
        self._piece, self._rate, self._last = piece, audio.sample_rate, float(samples[-1])
        return samples
