"""A CTC model, whatever runs it: its alphabet, and how it hears a take of any length."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping

import numpy as np

from voicehub.plugin import Samples
from voicehub_align.letters import RATE, Floats, Letters

# Attention's cost grows with the square of its input, so a long take is heard a window at a time,
# with some context on each side. All are whole numbers of frames.
_WINDOW, _CONTEXT = 12 * RATE, 2 * RATE
# The model mishears a word at the very edge of its input.
_MARGIN = RATE * 16 // 100


class CtcModel(ABC):
    def __init__(self, vocabulary: Mapping[str, int], blank: int, space: str) -> None:
        letters = {t.lower(): i for t, i in vocabulary.items() if len(t) == 1 and t != space}
        self._alphabet = "\0 " + "".join(letter[0] for letter in letters)
        self._columns = [blank, vocabulary[space], *letters.values()]
        self._lock = threading.Lock()  # one pass can use every core, and two take twice the memory

    @abstractmethod
    def scores(self, samples: Samples) -> Floats:
        """The logits of one window, by frame and token."""

    def hear(self, samples: Samples) -> Letters:
        """`samples` are at `RATE`."""
        padded, parts = np.pad(samples, _MARGIN), []
        starts = range(0, max(1, len(padded) - _CONTEXT), _WINDOW)
        for start in starts:
            lead = min(start, _CONTEXT)
            window = padded[start - lead : start + _WINDOW + _CONTEXT]
            with self._lock:
                scores = self.scores(window)[:, self._columns]
            hop = round(100 * len(window) / len(scores) / RATE) * RATE // 100
            parts.append(scores[lead // hop :][: None if start == starts[-1] else _WINDOW // hop])
        scores = np.concatenate(parts)
        costs = scores.max(axis=1, keepdims=True) - scores
        return Letters(self._alphabet, costs, hop / RATE, -_MARGIN / RATE)
