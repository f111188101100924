"""The loudness that podcast directories ask for, met by measuring the file that was written."""

from collections.abc import Callable, Iterable
from typing import BinaryIO

import numpy as np

from voicehub.plugin import Samples
from voicehub_audio.internal import levels, loudness
from voicehub_narrate.publishing.mix import Mix

SAMPLE_RATE = 44100
_LUFS, _TRUE_PEAK = -16, -1
_TOLERANCE, _CLOSE_ENOUGH = 0.5, 0.25
# Peaks grow between samples and in a codec, so the limiter starts this far under them, in dB.
_HEADROOM = 1.7
_ROUNDS = 8
#: The limiter takes back about a third of any further gain.
_OVERSHOOT = 1.5


def write_mastered(
    file: BinaryIO, mix: Mix, encode: Callable[[Iterable[Samples]], None]
) -> loudness.Loudness:
    """Have `encode` fill the file, again if limiting or the codec moved it off the mark."""
    found = loudness.measure(mix.blocks(), mix.rate)
    gain, ceiling = 0.0, _TRUE_PEAK - _HEADROOM
    for done in range(_ROUNDS):
        if found.lufs > loudness.UNMEASURED:
            gain += (_LUFS - found.lufs) * (_OVERSHOOT if done else 1)
        factor = np.float32(levels.amplitude(gain))
        file.seek(0)
        file.truncate()
        encode(levels.limited(block * factor, mix.rate, ceiling) for block in mix.blocks())
        found = loudness.measure_file(file)
        if (excess := found.true_peak - _TRUE_PEAK + 0.1) > 0:
            ceiling -= excess + 0.2
        elif abs(found.lufs - _LUFS) <= _CLOSE_ENOUGH:
            break
    return found


def broken_rules(found: loudness.Loudness) -> list[str]:
    rules = {
        f"it measures {found.lufs:.1f} LUFS, not {_LUFS}": abs(found.lufs - _LUFS) <= _TOLERANCE,
        f"its true peak is {found.true_peak:.1f} dB": found.true_peak <= _TRUE_PEAK,
    }
    return [rule for rule, holds in rules.items() if not holds]
