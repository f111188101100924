"""Hears a doubtful place again, slower. The model's own slips seldom survive that; faults do."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache

import soxr

from voicehub.plugin import Samples
from voicehub_align.faults import Fault, faults
from voicehub_align.letters import RATE, Letters
from voicehub_align.stretches import Stretch, stretches

_SPEED = 0.88
#: How many seconds on each side are heard with it.
_CONTEXT = 1.5
#: A fault of more letters than this, written or heard, is no slip of the model's.
_LONGEST = 30
#: After this many sure faults the take has failed, and the rest are not worth the time.
_ENOUGH = 2


def confirmed(
    samples: Samples,
    hear: Callable[[Samples], Letters],
    letters: Letters,
    found: Sequence[Stretch],
    language: str | None,
) -> Iterator[Fault]:
    """The faults of `found`, which is the account of `letters`, that a second look finds too."""
    reach = _CONTEXT / letters.step

    @cache
    def look(low: int, high: int) -> list[Fault]:
        start = letters.time(found[low - 1].last) if low else 0
        end = letters.time(found[high].first) if high < len(found) else len(samples) / RATE
        part = samples[max(0, round(start * RATE)) : max(0, round(end * RATE))]
        again = hear(soxr.resample(part, RATE * _SPEED, RATE))
        again = replace(again, step=again.step * _SPEED, start=again.start * _SPEED)
        terms = [term for stretch in found[low:high] for term in stretch.terms]
        return faults(stretches(again, terms), again, part, language)

    def is_found_again(fault: Fault) -> bool:
        low = sum(stretch.last < fault.first - reach for stretch in found)
        high = sum(stretch.first <= fault.last + reach for stretch in found)
        spans = [term.span for stretch in found[low:high] for term in stretch.terms]

        def words_between(other: Fault) -> int:
            start, end = min(fault.span[1], other.span[1]), max(fault.span[0], other.span[0])
            return sum(start <= first and last <= end for first, last in spans)

        # The blame may move by a word, as from the first of two equal words to the second.
        return any(words_between(other) <= 1 for other in look(low, high))

    sure = 0
    for fault in faults(found, letters, samples, language):
        is_long = max(fault.span[1] - fault.span[0], len(fault.heard)) > _LONGEST
        if is_long or fault.is_sure or sure >= _ENOUGH or is_found_again(fault):
            sure += 1
            yield fault
