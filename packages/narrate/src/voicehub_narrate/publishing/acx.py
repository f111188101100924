"""ACX's rules for a chapter's file: meeting them, and measuring the file that was written."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np

from voicehub.plugin import Samples
from voicehub_audio.internal import levels
from voicehub_narrate.publishing.mix import Mix

SAMPLE_RATE, BIT_RATE, MAX_SECONDS = 44100, 192_000, 120 * 60
#: Seconds of room tone before and after the speech.
HEAD, TAIL = 1.0, 2.0
# Each in dBFS, and inside its limit by more than the limiter and MP3 move it.
_LEVEL, _CEILING, _ROOM_TONE = -20, -3.6, -75
_FLOOR_WINDOW = SAMPLE_RATE // 2


@dataclass(frozen=True)
class Levels:
    """What a file measures once it is decoded, in dBFS."""

    rms: float
    peak: float
    #: The RMS of its quietest half second.
    noise_floor: float

    def broken_rules(self) -> list[str]:
        """Where it misses ACX's limits."""
        rules = {
            f"its RMS of {self.rms} dB is not from -23 to -18": -23 <= self.rms <= -18,
            f"its peak of {self.peak} dB is over -3": self.peak <= -3,
            f"its noise floor of {self.noise_floor} dB is over -60": self.noise_floor <= -60,
        }
        return [rule for rule, holds in rules.items() if not holds]


def mastered(mix: Mix) -> Iterator[Samples]:
    """At ACX's level, with peaks limited, over faint noise: it refuses digital silence."""
    power = sum(float(block.dot(block)) for block in mix.blocks()) / mix.length
    gain = np.float32(levels.amplitude(_LEVEL) / math.sqrt(power) if power else 1)
    noise = np.random.default_rng(0)  # the same takes give the same bytes
    room_tone = np.float32(levels.amplitude(_ROOM_TONE))
    for block in mix.blocks():
        tone = noise.standard_normal(len(block), np.float32) * room_tone
        yield levels.limited(block * gain, SAMPLE_RATE, _CEILING) + tone


def measure(path: Path) -> Levels:
    energy, count, peak, floor = 0.0, 0, 0.0, math.inf
    with path.open("rb") as source, av.open(source, "r") as file:
        windows = av.AudioResampler("flt", frame_size=_FLOOR_WINDOW)
        frames = (w for frame in file.decode(audio=0) for w in windows.resample(frame))
        for samples in (frame.to_ndarray()[0] for frame in frames):
            own = float(samples.dot(samples))
            energy, count = energy + own, count + len(samples)
            peak, floor = max(peak, float(np.abs(samples).max())), min(floor, own / len(samples))
        count += sum(rest.samples for rest in windows.resample(None))
    return Levels(
        *(round(10 * math.log10(max(p, 1e-12)), 1) for p in (energy / count, peak**2, floor))
    )
