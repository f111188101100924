"""Where the voice is silent or whispers, its source is constant, so rows repeat."""

import numpy as np

from voicehub.plugin import Samples
from voicehub_kokoro.decoder.engine import Statistics


class Repeats:
    """Shortens runs of equal rows, for work that looks no more than `reach` rows to each side."""

    def __init__(self, rows: Samples, reach: int) -> None:
        # Equal rows get the same number. Beyond the ends lies padding, which equals none.
        numbers = np.cumsum(np.r_[True, (rows[1:] != rows[:-1]).any(1)])
        numbers = np.pad(numbers, (reach + 1, reach))
        # A row goes if it has the same surroundings as the one before it.
        self._kept = numbers[: len(rows)] != numbers[-len(rows) :]
        self._kept[: reach + 1] = True
        self._places = np.cumsum(self._kept) - 1
        self._originals, self._copies = np.unique(self._places[~self._kept], return_counts=True)

    def shortened(self, rows: Samples) -> Samples:
        kept: Samples = rows[self._kept]
        return kept

    def restored(self, result: Samples) -> Samples:
        """What the work would have made of all the rows. It may have dropped the last."""
        rows: Samples = result.take(self._places[: len(result) + self._copies.sum()], 0)
        return rows

    def statistics(self, result: Samples, own: Statistics) -> Statistics:
        """Those of the restored result, from its own."""
        (mean, variance), rows = own, len(result) + self._copies.sum()
        offsets, shares = result[self._originals] - mean, self._copies[:, None] / rows
        moved = (shares * offsets).sum(0)
        square = variance * len(result) / rows + (shares * offsets**2).sum(0)
        return mean + moved, square - moved**2
