"""The cheapest account of a take: each term is said or left out, with other speech between them.

It is Viterbi's search, through a graph in which leaving a term out and hearing other speech have
a price. So a fault is found only where the text fits the sound worse than that price.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from voicehub_align.letters import BLANK, SPACE, Floats, Letters
from voicehub_align.script import Term

# The prices, in the unit of `Letters.costs`. `benchmarks/checker_align.py` measures them.
_OTHER_SPEECH = 4.0
_OTHER_LETTER = 1.0
#: How many terms one frame can pass over.
_LEAPS = (1, 2, 3, 4, 8, 16, 32)
#: The search looks this many terms to each side of its best place, which keeps it linear.
_REACH = 64
# Columns that follow the alphabet's, counted from the end.
_GAP, _OTHER = -2, -1


@dataclass(frozen=True)
class Step:
    """Some frames of the take, and what they say."""

    #: The index of the term that they say, or of the term after them.
    term: int
    #: None if they are other speech.
    reading: str | None
    first: int
    last: int
    #: How much worse the reading fits than the likeliest letters; for other speech, silence.
    cost: float


def search(letters: Letters, terms: Sequence[Term]) -> list[Step]:
    """The steps in order. A term that has none was left out."""
    gap = letters.costs[:, [BLANK, SPACE]].min(axis=1)
    costs = np.column_stack([letters.costs, gap, np.minimum(gap, _OTHER_LETTER)])
    graph = _Graph(terms, letters.alphabet)
    path = graph.cheapest_path(costs)
    paid = costs[np.arange(len(path)), graph.columns[path]]
    steps, first = [], 0
    for (term, reading), run in groupby(graph.meanings[state] for state in path):
        last = first + len(list(run))
        if reading:
            steps.append(Step(term, reading, first, last, float(paid[first:last].sum())))
        elif reading is None and len(heard := first + np.flatnonzero(gap[first:last])):
            steps.append(Step(term, None, heard[0], heard[-1] + 1, float(gap[heard].sum())))
        first = last
    return steps


class _Graph:
    """Each term has a state for silence before it, one for other speech, and then its letters."""

    def __init__(self, terms: Sequence[Term], alphabet: str) -> None:
        #: Each state's term and reading: "" for silence, and None for other speech.
        self.meanings: list[tuple[int, str | None]] = []
        self._columns: list[int] = []
        self._ways_in: list[list[tuple[int, float]]] = []
        #: The price of leaving out all terms before each.
        self._left_out = np.cumsum([0, *(term.worth for term in terms)])
        gaps: list[int] = []
        ends: list[int] = []
        for index in range(len(terms) + 1):
            gap, passed = len(self.meanings), self._left_out[index]
            leaps = [(gaps[-n], passed - self._left_out[index - n]) for n in _LEAPS if n <= index]
            self._add(index, "", _GAP, [(gap + 1, 0), *((end, 0) for end in ends), *leaps])
            self._add(index, None, _OTHER, [(gap, _OTHER_SPEECH)])
            gaps.append(gap)
            ways = terms[index].readings if index < len(terms) else ()
            ends = [self._spell(index, reading, alphabet, gap) for reading in ways]
        self._gaps, self.columns = np.array(gaps), np.array(self._columns)
        self._sources = np.array([state for ways in self._ways_in for state, _ in ways])
        self._prices = np.array([price for ways in self._ways_in for _, price in ways], np.float32)
        self._offsets = np.cumsum([0, *map(len, self._ways_in)])

    def _add(
        self, term: int, reading: str | None, column: int, ways: list[tuple[int, float]]
    ) -> int:
        state = len(self.meanings)
        self.meanings.append((term, reading))
        self._columns.append(column)
        self._ways_in.append([(state, 0), *ways])
        return state

    def _spell(self, term: int, reading: str, alphabet: str, state: int) -> int:
        """Add a reading's letters after `state`, and return the last.

        Spaces do not count: a model may hear "flowerpot" as two words, and "sea gull" as one.
        """
        before = None
        for letter in reading.replace(" ", ""):
            ways = [(state, 0.0)] if letter != before else []
            if before:
                ways.append((self._add(term, reading, _GAP, [(state, 0)]), 0))
            state, before = self._add(term, reading, alphabet.index(letter), ways), letter
        return state

    def cheapest_path(self, costs: Floats) -> list[int]:
        """One state for each frame."""
        gaps, offsets = self._gaps, self._offsets
        totals = np.full(len(self.meanings), np.inf, np.float32)
        totals[gaps[:_REACH]] = self._left_out[:_REACH]
        history, low, place = [], 0, 0
        edges = np.append(gaps, len(totals))
        # The best place gets credit for the terms behind it, or it would lag after a long omission.
        credit = np.repeat(0.75 * self._left_out, np.diff(edges))
        high = edges[min(_REACH, len(gaps))]
        for frame in costs:
            history.append((low, totals[low:high].copy()))
            old = slice(low, high)
            low, high = edges[max(0, place - _REACH)], edges[min(place + _REACH, len(gaps))]
            ways = slice(offsets[low], offsets[high])
            arrivals = totals[self._sources[ways]] + self._prices[ways]
            best = np.minimum.reduceat(arrivals, offsets[low:high] - ways.start)
            totals[old] = np.inf
            totals[low:high] = best + frame[self.columns[low:high]]
            place = self.meanings[low + (totals[low:high] - credit[low:high]).argmin()][0]
        path = [int(gaps[(totals[gaps] - self._left_out).argmin()])]
        for low, earlier in reversed(history[1:]):
            path.append(min(self._origins(path[-1], low, earlier))[1])
        return path[::-1]

    def _origins(self, state: int, low: int, totals: Floats) -> list[tuple[float, int]]:
        known = range(low, low + len(totals))
        return [(totals[s - low] + price, s) for s, price in self._ways_in[state] if s in known]
