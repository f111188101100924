"""A word among the others of its sentence, and the cues that are matched against them.

`cues.txt` explains how a cue is written.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from voicehub_phonemes.english.tagger import Tagged, tagged

# Words are parted as the tagger's were: "don't" is "do" and "n't".
_TOKEN = re.compile(r"(?i)\w+?(?=n't\b)|n't\b|(?<=\w)'(?:s|d|m|ll|re|ve)\b|\w+|--+|\.{3}|\S")
_TYPED = str.maketrans("’‘“”‐‑", "''\"\"--")
_END = re.compile(r"(?:[!?]|(?<!\b[A-Z])(?<!\b[MDS][rst])(?<!\bMrs)\.)[\"')]*+\s++(?![a-z])|\n\n")
# How many tokens on each side count, so that a word's cost does not grow with its sentence.
_BEFORE, _AFTER = 18, 12


class Step(NamedTuple):
    """Matches a token that has one of these labels, or none of them if it `is_negated`."""

    labels: frozenset[str]
    #: The tagger is asked only if no other label decides.
    tags: frozenset[str]
    is_negated: bool
    repeats: bool


class Cue(NamedTuple):
    """Steps that lead away from a word on each side, or words that may be anywhere near it."""

    reading: int
    itself: Step | None = None
    before: tuple[Step, ...] = ()
    after: tuple[Step, ...] = ()
    near: frozenset[str] = frozenset()


class Tokens:
    """The words and marks of a text."""

    def __init__(self, text: str) -> None:
        text = text.translate(_TYPED)
        self.found = list(_TOKEN.finditer(text))
        starts = [token.start() for token in self.found]
        self._ends = [0, *(bisect_left(starts, end.end()) for end in _END.finditer(text))]
        self._ends.append(len(starts))

    def around(self, at: int) -> "Context":
        """Only its own sentence counts, since arriving text is spoken a sentence at a time."""
        sentence = bisect_right(self._ends, at)
        first = max(self._ends[sentence - 1], at - _BEFORE)
        last = min(self._ends[sentence], at + _AFTER + 1)
        return Context([token[0] for token in self.found[first:last]], at - first)


class Context:
    """`words[at]` is the word in question."""

    def __init__(self, words: Sequence[str], at: int) -> None:
        self._words, self._at = words, at
        self._labels: dict[int, set[str]] = {-1: {"<edge>"}, len(words): {"<edge>"}}

    @cached_property
    def tagged(self) -> Tagged:
        # The tagger would take shouted words for names.
        is_shouted = self._words[self._at].isupper()
        return tagged(
            [word.lower() for word in self._words] if is_shouted else self._words, self._at
        )

    def fits(self, cue: Cue) -> bool:
        if cue.near:
            return not cue.near.isdisjoint(self._stems)
        return (
            (not cue.itself or self._has(self._at, cue.itself))
            and self._follows(cue.before, self._at - 1, -1)
            and self._follows(cue.after, self._at + 1, 1)
        )

    @cached_property
    def _stems(self) -> set[str]:
        words = {word.lower() for word in self._words}
        return words | {word.removesuffix("s") for word in words}

    def _follows(self, steps: Sequence[Step], at: int, way: int) -> bool:
        for index, step in enumerate(steps, 1):
            while step.repeats and not self._follows(steps[index:], at, way):
                if not self._has(at, step):
                    return False
                at += way
            if step.repeats:
                return True
            if not self._has(at, step):
                return False
            at += way
        return True

    def _has(self, at: int, step: Step) -> bool:
        if not -1 <= at <= len(self._words):
            return False
        if at not in self._labels:
            self._labels[at] = self._labels_of(at)
        has = not step.labels.isdisjoint(self._labels[at])
        if not has and step.tags and 0 <= at < len(self._words):
            has = self.tagged.tags[at] in step.tags
        return has != step.is_negated

    def _labels_of(self, at: int) -> set[str]:
        word, before = self._words[at], self._words[at - 1] if at else '"'
        shapes = {
            "<mark>": not word[-1].isalnum(),
            "<capital>": word.istitle(),
            "<name>": word.istitle() and before not in "\"'(:",
            "<letter>": len(word) == 1 and word.isupper() and word != "I",
            "<lower>": word.islower(),
            "<number>": word[0].isdigit(),
            **{f"<-{end}>": word.lower().endswith(end) for end in ("s", "ed", "ly", "ing")},
        }
        return {word, word.lower(), *(shape for shape, fits in shapes.items() if fits)}
