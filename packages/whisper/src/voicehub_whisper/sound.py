"""What a transcript does not show: Whisper passes over noise, and finishes a cut word."""

import numpy as np

from voicehub.plugin import Samples
from voicehub_whisper.transcript import RATE

_FRAME = 0.02
#: A frame this far below the loud parts of the take is silence.
_QUIET_DB = -35
_STEADY_DB = 8
_STEADY_FRAMES = 45


def _levels(samples: Samples) -> Samples:
    """Each frame's level in dB, against the take's loud frames."""
    size = round(_FRAME * RATE)
    frames = np.pad(samples, (-len(samples) % size if len(samples) else size, 0)).reshape(-1, size)
    levels = 10 * np.log10(frames.var(axis=1) + 1e-12)
    return np.asarray(levels - max(np.percentile(levels, 95), -60), np.float32)


def sound_after(samples: Samples, seconds: float) -> float:
    """For how many seconds there is sound after this time."""
    return _FRAME * int((_levels(samples)[max(0, round(seconds / _FRAME)) :] > _QUIET_DB).sum())


def is_steady(samples: Samples) -> bool:
    """Whether all of it has one level, like a test tone. Its ending then tells nothing."""
    return _is_steady(_levels(samples))


def _is_steady(levels: Samples) -> bool:
    return bool(np.ptp(np.percentile(levels, [5, 95])) < _STEADY_DB)


def ends_in_a_drone(samples: Samples) -> bool:
    """Whether its last second of sound is steady, as speech never is. It needs no word times."""
    levels = _levels(samples)
    end = int(np.flatnonzero(levels > _QUIET_DB).max(initial=0))
    return end >= _STEADY_FRAMES and _is_steady(levels[end - _STEADY_FRAMES : end])


def last_level(samples: Samples) -> float:
    """How loud its last 20 ms are. Whole speech has died away by then."""
    return float(_levels(samples)[-1])
