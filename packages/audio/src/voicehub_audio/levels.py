"""Finding the speech in some audio, and bringing it to a level under a ceiling for its peaks."""

import math
from collections.abc import Callable

import numpy as np

from voicehub.plugin import Samples

#: More gain would turn a near-silent take into loud hiss.
_MOST_GAIN = 30
_ROUNDS = 8
_CLOSE_ENOUGH = 0.1
#: Sound this far under the speech's level, in dB, is silence. A faint "f" or "th" is above it.
_SILENCE = -35
#: Seconds that are kept on each side of the speech, in which a word starts or dies away.
_MARGIN = 0.01


def amplitude(decibels: float) -> float:
    return math.pow(10, decibels / 20)


def speech_level(samples: Samples, rate: int) -> float | None:
    """The RMS in dBFS, pauses left out. None for silence."""
    size = rate // 50
    powers = np.square(samples[: len(samples) // size * size]).reshape(-1, size).mean(axis=1)
    return 10 * math.log10(powers[powers > powers.mean() / 100].mean()) if powers.any() else None


def speech_span(samples: Samples, rate: int) -> tuple[int, int]:
    """The samples at which the sound starts and ends. Audio with none is kept whole."""
    if (level := speech_level(samples, rate)) is None:
        return 0, len(samples)
    size, margin = rate // 200, round(_MARGIN * rate)
    frames = np.pad(samples, (0, -len(samples) % size)).reshape(-1, size)
    loud = np.flatnonzero(np.square(frames).mean(axis=1) > amplitude(level + _SILENCE) ** 2)
    start, end = int(loud[0]) * size - margin, int(loud[-1] + 1) * size + margin
    return max(start, 0), min(end, len(samples))


def levelled(
    samples: Samples,
    rate: int,
    decibels: float,
    ceiling: float = -1,
    meter: Callable[[Samples, int], float | None] = speech_level,
) -> tuple[Samples, float]:
    """The speech as near to this level as it can be brought, and the level that it has then."""
    result, level, gain = samples, meter(samples, rate), 0.0
    for _ in range(_ROUNDS):  # limiting the peaks takes some of the gain back
        if level is None:
            return samples, decibels
        gain = min(gain + decibels - level, _MOST_GAIN)
        result = limited(samples * np.float32(amplitude(gain)), rate, ceiling)
        level = meter(result, rate)
        if level is None or abs(level - decibels) < _CLOSE_ENOUGH:
            break
    return result, decibels if level is None else level


def limited(samples: Samples, rate: int, decibels: float) -> Samples:
    """Lower the gain around each peak that is over `decibels`, on slopes of 10 ms or more."""
    if (size := np.abs(samples)).max() <= (ceiling := amplitude(decibels)):
        return samples
    frame = rate // 200
    starts = np.arange(0, len(samples), frame)
    allowed = ceiling / np.maximum(np.maximum.reduceat(size, starts), ceiling)
    windows = np.lib.stride_tricks.sliding_window_view
    gains = windows(windows(np.pad(allowed, 3, "edge"), 5).min(axis=1), 3).mean(axis=1)
    curve = np.interp(np.arange(len(samples)), starts + frame / 2, gains)
    return np.asarray(samples * curve, np.float32)
