"""What a CTC model hears: how likely each letter is, in each frame of a take."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

RATE = 16000
#: The first two letters of every alphabet: nothing new is heard, and a word ends.
BLANK, SPACE = 0, 1

Floats: TypeAlias = NDArray[np.float32]


@dataclass(frozen=True)
class Letters:
    #: In lower case.
    alphabet: str
    #: By frame and letter: the log of how much less likely it is than the frame's likeliest.
    costs: Floats
    #: The seconds from one frame to the next, and when the first begins.
    step: float
    start: float

    def time(self, frame: float) -> float:
        return self.start + frame * self.step

    def read(self, first: int = 0, last: int | None = None) -> str:
        """The likeliest letters of these frames, whatever the text says."""
        best = self.costs[first:last].argmin(axis=1)
        new = best[(best != BLANK) & (np.diff(best, prepend=BLANK) != 0)]
        return " ".join("".join(self.alphabet[letter] for letter in new).split())

    def misfit(self, words: str, first: int, last: int) -> float:
        """The least cost at which these frames say just these words. Spaces do not count."""
        spelt = np.array([self.alphabet.index(letter) for letter in words.replace(" ", "")], int)
        costs = self.costs[first:last]
        # The states are a gap, and then each letter with a gap after it.
        paid = np.repeat(costs[:, [BLANK, SPACE]].min(axis=1)[:, None], 2 * len(spelt) + 1, axis=1)
        paid[:, 1::2] = costs[:, spelt]
        leap = np.full(paid.shape[1], np.inf)
        leap[3::2] = np.where(spelt[1:] == spelt[:-1], np.inf, 0)
        totals = np.full(len(leap) + 2, np.inf)
        totals[2] = 0
        for frame in paid:
            near = np.minimum(totals[2:], totals[1:-1])
            totals[2:] = frame + np.minimum(near, totals[:-2] + leap)
        return float(totals[-2:].min())
