"""What letters do not show: a model passes over noise, and finishes a cut word."""

import numpy as np

from voicehub.plugin import Samples
from voicehub_align.levels import FRAME, levels

#: Sound that lasts this long, from `_DYING_AWAY` seconds after the last word, is noise.
_NOISE_SECONDS, _DYING_AWAY = 0.5, 0.2
# Levels against the take's loud parts: silence; a last frame that shows a cut; and one that does
# when the last word is misheard too.
_QUIET_DB, _CUT_DB, _CUT_WORD_DB = -35, -15, -25


def has_noise_after(samples: Samples, seconds: float) -> bool:
    after = levels(samples)[round((seconds + _DYING_AWAY) / FRAME) :]
    return FRAME * int(np.count_nonzero(after > _QUIET_DB)) > _NOISE_SECONDS


def breaks_off(samples: Samples, *, is_misheard: bool) -> bool:
    return bool(levels(samples)[-1] > (_CUT_WORD_DB if is_misheard else _CUT_DB))
