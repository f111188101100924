"""piper-tts scales each sentence to its own peak, which a stream does not know until its end."""

import numpy as np

from voicehub.plugin import Samples

_SLOW_CHANGE = 4096  # samples, about a syllable


class Level:
    """Scales one sentence to the peak that it is likely to have, and in the end to its real one."""

    def __init__(self, usual_peak: float, length: int) -> None:
        self._usual, self._length, self._unheard = usual_peak, length, length
        self._peak, self._gain = 1e-8, 0.0

    def scale(self, samples: Samples, count: int) -> Samples:
        """The sentence's next `count` samples, scaled. Any beyond them are a look ahead."""
        sizes = abs(samples)
        self._peak, self._unheard = max(self._peak, float(sizes.max())), self._unheard - count
        still_to_come = max(self._usual - self._peak, 0) * self._unheard / self._length
        gain = 1 / (self._peak + still_to_come)
        before, self._gain = self._gain or gain, gain
        # A change is gradual, but is complete by the first sample that would clip without it.
        too_loud = np.flatnonzero(sizes[:_SLOW_CHANGE] * before > 1)
        change = min(*too_loud[:1], _SLOW_CHANGE, count)
        scaled: Samples = samples[:count] * np.float32(gain)
        scaled[:change] = samples[:change] * np.linspace(before, gain, change)
        return scaled.clip(-1, 1)  # of rounding errors only
