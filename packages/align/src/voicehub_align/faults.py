"""Which stretches are faults, and which only show how the model mishears.

`benchmarks/checker_align.py` measures these thresholds.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from anyascii import anyascii
from jellyfish import metaphone
from rapidfuzz.distance import LCSseq, Levenshtein

from voicehub.plugin import Samples
from voicehub_align.english import NEGATION, NUMBERS, WEAK
from voicehub_align.letters import Letters
from voicehub_align.levels import levels
from voicehub_align.script import Term
from voicehub_align.sounds import PHONEME, Difference, difference
from voicehub_align.stretches import MISHEARD, Stretch
from voicehub_align.weak import is_lost

# How badly a stretch must fit, in the unit of `Letters.costs`, to be added or replaced speech.
_ADDED = 8
_REPLACED = 25
#: How badly each letter of a word may fit a second time, for it to be repeated.
_REPEATED = 2.5
#: The share of a word's consonants that may be misheard, and the most that count.
_MISHEARD_SHARE, _CONSONANTS = 0.7, 8
#: How much of a word's sound must differ, and what share; and if it fits worse than `_REPLACED`.
_OTHER_WORD, _PLAINLY_OTHER = (5, 0.45), (4, 0.45)
#: The same for a name, and for one that the dictionary lacks.
_OTHER_NAME, _OTHER_RARE_NAME = (6, 0.65), (9, 0.7)
#: How many letters of a misheard name may be left over beside it.
_LEFT_OVER = 5


@dataclass(frozen=True)
class Fault:
    #: Its place in the text, which has no length for speech that was added, and its frames.
    span: tuple[int, int]
    first: int
    last: int
    heard: str
    #: Whether the model never makes such a thing up, so that it needs no second look.
    is_sure: bool = False


def faults(
    found: Sequence[Stretch], letters: Letters, samples: Samples, language: str | None
) -> list[Fault]:
    """In order."""
    wrong = list(_wrong(found, letters, levels(samples), language))
    for repeat in _repeats(found, letters):
        if not any(other.first < repeat.last and repeat.first < other.last for other in wrong):
            wrong.append(repeat)
    return sorted(wrong, key=lambda fault: (fault.first, fault.span))


def _wrong(
    found: Sequence[Stretch], letters: Letters, loudness: Samples, language: str | None
) -> Iterator[Fault]:
    place = next((term.span[0] for stretch in found for term in stretch.terms), 0)
    for index, stretch in enumerate(found):
        heard = letters.read(stretch.first, stretch.last)
        spans = [term.span for term in stretch.terms if term.kind != "tag"] or [(place, place)]
        span, place = (spans[0][0], spans[-1][1]), max([place, *(t.span[1] for t in stretch.terms)])
        neighbours = [*found[index - 1 : index], *found[index + 1 : index + 2]]
        if language == "en" and stretch.expected in WEAK:
            following = found[index + 1].first if index + 1 < len(found) else None
            if is_lost(found, index, letters, loudness):
                yield Fault(span, stretch.first, stretch.first, "")
                continue
            if stretch.is_missing and letters.read(stretch.first, following):
                continue  # something as faint was heard for it
        if _is_fault(stretch, heard, neighbours, language):
            yield Fault(span, stretch.first, stretch.last, heard)


def _repeats(found: Sequence[Stretch], letters: Letters) -> Iterator[Fault]:
    """The model expects no word twice, and all but passes over one. So each is tried twice."""
    said = [stretch for stretch in found if stretch.said and not stretch.is_missing]
    for index, stretch in enumerate(said):
        first = said[index - 1].last if index else 0
        last = said[index + 1].first if index + 1 < len(said) else len(letters.costs)
        word = stretch.expected if len(stretch.said) == 1 else ""
        if word and letters.misfit(2 * word, first, last) < _REPEATED * len(word):
            end = stretch.terms[0].span[1]
            yield Fault((end, end), first, last, word, is_sure=len(word) > 2)


def _is_fault(
    stretch: Stretch, heard: str, neighbours: Sequence[Stretch], language: str | None
) -> bool:
    # A misheard word often swallows a weak one beside it, or is heard as two.
    misheard = [t for n in neighbours if n.cost > MISHEARD and not n.is_missing for t in n.terms]
    if stretch.is_missing:
        lost = [reading for term, reading in stretch.said if term.kind != "tag"]
        return bool(lost) and not (misheard and len(lost) == 1 and lost[0] in WEAK)
    if stretch.said:
        return stretch.cost > MISHEARD and _is_replaced(stretch, heard, language)
    is_of_a_name = any(term.kind == "name" for term in misheard) and len(heard) <= _LEFT_OVER
    return stretch.cost > _ADDED and not (is_of_a_name or (misheard and heard in WEAK))


def _is_replaced(stretch: Stretch, heard: str, language: str | None) -> bool:
    expected = stretch.expected
    if _means_otherwise(expected, heard):
        return True
    if language == "en":
        kinds, found = {term.kind for term in stretch.terms}, difference(expected, heard)
        lost = len(NEGATION.findall(expected)) - len(NEGATION.findall(heard))
        if lost > 0 or (lost and kinds == {"word"}):  # a name may sound like one
            return not found or found.is_guessed or found.distance >= PHONEME
        if found and kinds == {"word"} and not found.is_guessed:
            return found.is_over(*(_OTHER_WORD if stretch.cost <= _REPLACED else _PLAINLY_OTHER))
        if found and "name" in kinds and _is_other_name(stretch, found):
            return True
    # A name, a rare word or another language: only the spelling tells how it sounds.
    ours, theirs = (metaphone(anyascii(s)).replace(" ", "") for s in (expected, heard))
    allowed = max(1 + (expected in WEAK), _MISHEARD_SHARE * min(len(ours), _CONSONANTS))
    allowed += sum(_room(term, reading) for term, reading in stretch.said)
    return stretch.cost > _REPLACED and Levenshtein.distance(ours, theirs) > allowed


def _is_other_name(stretch: Stretch, found: Difference) -> bool:
    if found.is_guessed:  # one with several readings may be said in yet another way
        return all(len(t.readings) == 1 for t in stretch.terms) and found.is_over(*_OTHER_RARE_NAME)
    return all(term.readings for term in stretch.terms) and found.is_over(*_OTHER_NAME)


def _room(term: Term, reading: str) -> int:
    """How many more consonants may differ, where the spelling tells little but the length."""
    if reading:
        return len(reading) // 2 + 2 if term.kind == "name" else 0
    return 8 + (term.span[1] - term.span[0]) * (1 if term.kind == "tag" else 6)


def _means_otherwise(expected: str, heard: str) -> bool:
    """Another number, a part of a figure, or "can" for "can't": close in sound, and wrong."""
    ours, theirs = ([w for w in side.split() if w not in WEAK] for side in (expected, heard))
    if not (ours and theirs) or ours == theirs:
        return False
    differing = {*ours} ^ {*theirs}
    is_other_number = differing <= NUMBERS and bool(differing & {*ours})
    is_part = LCSseq.similarity(ours, theirs) == len(theirs)
    shorter, longer = sorted((expected, heard), key=len)
    return is_other_number or is_part or bool(re.fullmatch(f"{re.escape(shorter)}n?'t", longer))
