"""Whether a weak word that the model barely hears was swallowed, or lost.

The model expects such a word, and hears a trace of it either way. But a swallowed word still takes
time, so the sound between its neighbours tells them apart.
"""

from collections.abc import Sequence

import numpy as np

from voicehub.plugin import Samples
from voicehub_align.english import PRONOUNS
from voicehub_align.letters import Letters
from voicehub_align.levels import FRAME
from voicehub_align.stretches import Stretch

#: A word that costs no more than this was heard.
_HEARD = 4
#: How many seconds of sound it needs, in how many before the next word, and what level is sound.
_ROOM, _REACH, _SOUND_DB = 0.11, 0.2, -25


def is_lost(found: Sequence[Stretch], index: int, letters: Letters, levels: Samples) -> bool:
    """Whether the weak word `found[index]` is barely heard, and has no sound of its own."""
    word = found[index]
    if word.expected in PRONOUNS:
        return False  # a quick speaker gives it no time of its own, so only its trace tells
    if word.cost <= _HEARD and not word.is_missing:
        return False
    for other in (*found[index - 1 : index], *found[index + 1 : index + 2]):
        if len(letters.read(other.first, other.last).split()) > len(other.expected.split()):
            return False  # its sound went to a neighbour
    start = letters.time(found[index - 1].last) if index else 0
    if index + 1 < len(found):
        end = letters.time(found[index + 1].first)
        start = max(start, end - _REACH)  # before a pause, the last word dies away
    else:
        end = len(levels) * FRAME
    between = levels[max(0, round(start / FRAME)) : max(0, round(end / FRAME))]
    return FRAME * int(np.count_nonzero(between > _SOUND_DB)) < _ROOM
