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

#: A word that costs no more than this was heard. A quick speaker's "I" is fainter than the rest.
_HEARD, _PRONOUN_HEARD = 4, 10
#: How many seconds of sound it needs, in how many before the next word, and what level is sound.
_ROOM, _REACH, _SOUND_DB = 0.11, 0.2, -25
#: A pronoun runs into a word that begins so, and then takes no time of its own.
_OPEN = tuple("aeiouh")


def is_lost(found: Sequence[Stretch], index: int, letters: Letters, levels: Samples) -> bool:
    """Whether the weak word `found[index]` is barely heard, and has no sound of its own."""
    word = found[index]
    is_pronoun = word.expected in PRONOUNS
    if word.cost <= (_PRONOUN_HEARD if is_pronoun else _HEARD) and not word.is_missing:
        return False
    for other in (*found[index - 1 : index], *found[index + 1 : index + 2]):
        if len(letters.read(other.first, other.last).split()) > len(other.expected.split()):
            return False  # its sound went to a neighbour
    start = letters.time(found[index - 1].last) if index else 0
    if index + 1 < len(found):
        following = found[index + 1]
        if is_pronoun and following.expected.startswith(_OPEN):
            return False
        end = letters.time(following.first)
        start = max(start, end - _REACH)  # before a pause, the last word dies away
    else:
        end = len(levels) * FRAME
    between = levels[max(0, round(start / FRAME)) : max(0, round(end / FRAME))]
    return FRAME * int(np.count_nonzero(between > _SOUND_DB)) < _ROOM
