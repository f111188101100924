"""How loud a take is, from moment to moment."""

import numpy as np

from voicehub.plugin import Samples
from voicehub_align.letters import RATE

#: The seconds that each level covers.
FRAME = 0.02


def levels(samples: Samples) -> Samples:
    """In decibels against the take's loud parts. The last frame ends with the take."""
    size = round(FRAME * RATE)
    lack = -len(samples) % size if len(samples) else size
    power = np.pad(samples, (lack, 0)).reshape(-1, size).var(axis=1)
    decibels = 10 * np.log10(power + 1e-12)
    return np.asarray(decibels - max(np.percentile(decibels, 95), -60), np.float32)
