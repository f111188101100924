"""Pairs each part of the text with what was heard for it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rapidfuzz.distance import Levenshtein

from voicehub_align.letters import SPACE, Letters
from voicehub_align.script import Term
from voicehub_align.search import Step, search

#: A stretch that costs more than this does not sound as it is spelt.
MISHEARD = 12
#: More misheard terms in a row are one fault, and are not searched for the missing among them.
_MOST_TERMS = 20


@dataclass(frozen=True)
class Stretch:
    """As a rule one term and its frames. It may lack either, or have several misheard terms."""

    first: int
    last: int
    #: Each term, with the reading that fits, or else its first.
    said: tuple[tuple[Term, str], ...]
    #: How badly the frames fit; see `Step.cost`.
    cost: float = 0

    @property
    def terms(self) -> list[Term]:
        return [term for term, _ in self.said]

    @property
    def expected(self) -> str:
        return " ".join(reading for _, reading in self.said)

    @property
    def is_missing(self) -> bool:
        return self.first == self.last

    def __add__(self, later: "Stretch") -> "Stretch":
        first = later.first if self.is_missing else self.first
        last = self.last if later.is_missing else later.last
        return Stretch(first, last, self.said + later.said, self.cost + later.cost)


def stretches(letters: Letters, terms: Sequence[Term]) -> list[Stretch]:
    """In order. Each term is in one of them."""
    found: list[Stretch] = []
    for stretch in _as_searched(_steps(letters, terms), terms):
        while found and _are_one(found[-1], stretch, letters):
            stretch = found.pop() + stretch
        found.append(stretch)
    return [part for stretch in found for part in _without_missing(stretch, letters)]


def _steps(letters: Letters, terms: Sequence[Term]) -> list[Step]:
    """A word that is only a trace counts as swallowed, unless a word beside it was left out."""
    steps = search(letters, terms)
    lost = {i for i, term in enumerate(terms) if term.worth} - {s.term for s in steps if s.reading}
    return [
        step
        for step in steps
        if lost.isdisjoint((step.term - 1, step.term + 1)) or letters.read(step.first, step.last)
    ]


def _as_searched(steps: Sequence[Step], terms: Sequence[Term]) -> Iterator[Stretch]:
    done = frame = 0
    for step in [*steps, None]:
        if passed := terms[done : step.term if step else None]:
            said = tuple((term, "".join(term.readings[:1])) for term in passed)
            yield Stretch(frame, frame, said, sum(term.kind != "tag" for term in passed) * MISHEARD)
        if step:
            said = ((terms[step.term], step.reading),) if step.reading else ()
            yield Stretch(step.first, step.last, said, step.cost)
            done, frame = step.term + len(said), step.last


def _are_one(a: Stretch, b: Stretch, letters: Letters) -> bool:
    if a.is_missing or b.is_missing:
        heard = b if a.is_missing else a
        # Other speech is heard in place of what is left out. One misheard word may stand for two.
        return not heard.said or (
            heard.cost > MISHEARD and _distance(a + b, letters) < _distance(heard, letters)
        )
    if a.said and b.said:
        return False
    # Other speech with no space beside it is a part of that word, as in "umbrellar".
    return not (a.said or b.said) or bool(letters.costs[a.last : b.first, SPACE].all())


def _without_missing(stretch: Stretch, letters: Letters) -> list[Stretch]:
    """Parts it from the terms at each end that what was heard has no trace of."""
    said, first, last = stretch.said, stretch.first, stretch.last
    if not 1 < len(said) <= _MOST_TERMS or stretch.is_missing:
        return [stretch]

    # A term with no reading explains any letters, so then another must match half of its own.
    doubt = 0 if all(reading for _, reading in said) else 0.5

    def fit(start: int, end: int) -> tuple[float, int]:
        part = Stretch(first, last, said[start:end])
        return _distance(part, letters) + doubt * len(part.expected.strip()), start - end

    starts = range(len(said))
    start = min(starts, key=lambda start: fit(start, len(said)))
    end = 1 + min(starts[start:], key=lambda end: fit(start, end + 1))
    parts = [
        Stretch(first, first, said[:start]),
        Stretch(first, last, said[start:end], stretch.cost),
        Stretch(last, last, said[end:]),
    ]
    return [part for part in parts if part.said]


def _distance(stretch: Stretch, letters: Letters) -> int:
    sides = stretch.expected, letters.read(stretch.first, stretch.last)
    return Levenshtein.distance(*("".join(filter(str.isalpha, side)) for side in sides))
