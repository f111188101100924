"""Faster or slower speech at the same pitch, through FFmpeg's atempo."""

import gc
from contextlib import suppress
from fractions import Fraction
from typing import cast

import av.filter
import numpy as np

from voicehub import InvalidInputError
from voicehub.plugin import Samples

# The filter holds back as much as it was last given, and its output varies a little with the size.
_BLOCK = 512


class Tempo:
    """Takes mono float32 samples in chunks of any size. `n` of them become `round(n / speed)`."""

    def __init__(self, speed: float, sample_rate: int) -> None:
        if not 0.25 <= speed <= 4:
            raise InvalidInputError(f"speed must be from 0.25 to 4, not {speed}.")
        self._speed, self._rate = speed, sample_rate
        self._taken = self._given = 0
        self._held: Samples = np.empty(0, np.float32)
        self._unpushed = self._held
        # One filter refuses a factor under 0.5, and skips samples above 2.
        factors = [speed] if 0.5 <= speed <= 2 else [speed**0.5] * 2
        self._graph = graph = av.filter.Graph()
        source = graph.add_abuffer(
            format="flt", sample_rate=sample_rate, layout="mono", time_base=Fraction(1, sample_rate)
        )
        stages = [graph.add("atempo", str(factor)) for factor in factors]
        graph.link_nodes(source, *stages, graph.add("abuffersink")).configure()

    def feed(self, samples: Samples) -> Samples:
        """What is ready. The last few hundredths of a second wait for more, or for `finish`."""
        self._push(samples)
        self._taken += len(samples)
        return self._due()

    def finish(self) -> Samples:
        """The samples that the filter still holds."""
        # Silence pushes the end out. The filter's own flush would drop some of it.
        self._push(np.zeros(self._rate, np.float32))
        return self._due()

    def _push(self, samples: Samples) -> None:
        parts, first = [self._held], self._taken - len(self._unpushed)
        samples = np.concatenate([self._unpushed, samples])
        samples, self._unpushed = np.split(samples, [len(samples) - len(samples) % _BLOCK])
        for start in range(0, len(samples), _BLOCK):
            block = np.ascontiguousarray(samples[None, start : start + _BLOCK], np.float32)
            frame = av.AudioFrame.from_ndarray(block, format="flt", layout="mono")
            frame.sample_rate, frame.pts = self._rate, first + start
            self._graph.push(frame)
            with suppress(BlockingIOError):
                while True:
                    parts.append(cast(av.AudioFrame, self._graph.pull()).to_ndarray()[0])
        self._held = np.concatenate(parts, dtype=np.float32)

    def _due(self) -> Samples:
        count = round(self._taken / self._speed) - self._given
        due, self._held = self._held[:count], self._held[count:]
        self._given += len(due)
        return due


def stretched(audio: Samples, sample_rate: int, speed: float) -> Samples:
    """All of some audio at this speed."""
    # The last call's graph is a reference cycle, whose size the collector cannot see.
    gc.collect(1)
    tempo = Tempo(speed, sample_rate)
    return np.concatenate([tempo.feed(audio), tempo.finish()])
