"""Which stretches are faults, and which only show how the model mishears.

`benchmarks/checker_align.py` measures these thresholds.
"""

import re
from collections.abc import Sequence

from anyascii import anyascii
from jellyfish import metaphone
from rapidfuzz.distance import LCSseq, Levenshtein

from voicehub_align.english import NUMBERS, WEAK
from voicehub_align.script import Term
from voicehub_align.stretches import MISHEARD, Stretch

# How badly a stretch must fit, in the unit of `Letters.costs`, to be added or replaced speech.
_ADDED = 8
_REPLACED = 25
#: The share of a word's consonants that may be misheard, and the most that count.
_MISHEARD_SHARE, _CONSONANTS = 0.7, 8
#: How many letters of a misheard name may be left over beside it.
_LEFT_OVER = 5


def is_fault(stretch: Stretch, heard: str, neighbours: Sequence[Stretch]) -> bool:
    # A misheard word often swallows a weak one beside it, or is heard as two.
    misheard = [t for n in neighbours if n.cost > MISHEARD and not n.is_missing for t in n.terms]
    if stretch.is_missing:
        lost = [reading for term, reading in stretch.said if term.kind != "tag"]
        return bool(lost) and not (misheard and len(lost) == 1 and lost[0] in WEAK)
    if stretch.said:
        return _is_replaced(stretch, heard)
    is_of_a_name = any(term.kind == "name" for term in misheard) and len(heard) <= _LEFT_OVER
    return stretch.cost > _ADDED and not (is_of_a_name or (misheard and heard in WEAK))


def _is_replaced(stretch: Stretch, heard: str) -> bool:
    if stretch.cost > MISHEARD and _means_otherwise(stretch.expected, heard):
        return True
    ours, theirs = (metaphone(anyascii(s)).replace(" ", "") for s in (stretch.expected, heard))
    allowed = max(1 + (stretch.expected in WEAK), _MISHEARD_SHARE * min(len(ours), _CONSONANTS))
    allowed += sum(_room(term, reading) for term, reading in stretch.said)
    return stretch.cost > _REPLACED and Levenshtein.distance(ours, theirs) > allowed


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
