"""Which codes to decode while a segment is still being made, and how to join their audio."""

from collections.abc import Callable

import numpy as np

from voicehub.plugin import Samples
from voicehub_indextts.model import FRAMES_PER_CODE, SAMPLES_PER_FRAME

_NOTHING: Samples = np.zeros(0, np.float32)


def _frames(codes: int) -> int:
    return codes * round(FRAMES_PER_CODE * 100) // 100


class Windows:
    """Decodes codes in overlapping windows, and crossfades between them.

    Every window is aligned to the whole segment's mel frames, so no frame is lost or repeated.
    `decode(codes, start, frames)` returns that many frames of audio for `codes[start:]`.
    """

    def __init__(
        self,
        decode: Callable[[list[int], int, int], Samples],
        *,
        size: int,
        hop: int,
        context: int,
        overlap: int,
    ) -> None:
        self._decode, self._hop, self._context, self._overlap = decode, hop, context, overlap
        self._codes: list[int] = []
        self._due, self._decoded = size, 0
        self._held = _NOTHING

    def add(self, code: int) -> Samples:
        """Add a code. Returns audio if the code completes a window, and else no samples."""
        self._codes.append(code)
        if len(self._codes) < self._due:
            return _NOTHING
        self._due += self._hop
        samples = self._window()
        # Only audio that the next window decodes again can be held back for the crossfade.
        again = (_frames(self._decoded) - _frames(self._start())) * SAMPLES_PER_FRAME
        ready = max(len(samples) - min(self._overlap, again), 0)
        self._held = samples[ready:]
        return samples[:ready]

    def finish(self) -> Samples:
        """Return the rest of the audio, once the segment has ended."""
        return self._window() if len(self._codes) > self._decoded else self._held

    def _start(self) -> int:
        return max(self._decoded - self._context, 0) if self._context else 0

    def _window(self) -> Samples:
        start, end, held = self._start(), len(self._codes), self._held
        sound = self._decode(self._codes, start, _frames(end) - _frames(start))
        heard = (_frames(self._decoded) - _frames(start)) * SAMPLES_PER_FRAME - len(held)
        samples, self._decoded = sound[heard:].copy(), end
        # Each window's diffusion starts from new noise, so a hard cut between two would click.
        fading = np.linspace(1, 0, len(held), dtype=np.float32)
        samples[: len(held)] += fading * (held - samples[: len(held)])
        return samples
