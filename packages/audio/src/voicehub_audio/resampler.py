"""Resamples a stream of chunks, with no click where they meet."""

from typing import Any

import numpy as np

from voicehub.plugin import Audio, Samples

_NOTHING: Samples = np.empty(0, np.float32)


class Resampler:
    """Audio that is at `sample_rate` already passes untouched."""

    def __init__(self, sample_rate: int) -> None:
        self._rate = self._source_rate = sample_rate
        self._stream: Any = None

    def feed(self, audio: Audio) -> Samples:
        """The resampled audio that is ready. Each chunk may have a rate of its own."""
        if audio.sample_rate == self._source_rate:
            return self._stream.resample_chunk(audio.samples) if self._stream else audio.samples
        import soxr

        tail, self._source_rate = self.finish(), audio.sample_rate
        if audio.sample_rate != self._rate:
            self._stream = soxr.ResampleStream(audio.sample_rate, self._rate, 1)
        return np.concatenate([tail, self.feed(audio)])

    def finish(self) -> Samples:
        """The samples that the filter still holds."""
        stream, self._stream = self._stream, None
        return stream.resample_chunk(_NOTHING, last=True) if stream else _NOTHING
