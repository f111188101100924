"""Where a transcript departs from its text."""

from dataclasses import dataclass
from itertools import chain

from rapidfuzz import fuzz
from rapidfuzz.distance import Indel, Levenshtein

from voicehub_text.forms import spoken_forms
from voicehub_text.internal import rewrite
from voicehub_whisper.words import Reading, Token, tokens


@dataclass(frozen=True)
class Difference:
    """A run of the text's words, and what was heard in their place."""

    expected: Reading
    heard: Reading
    #: Whether it reaches the end of the text.
    last: bool
    #: Whether no word of the text is outside it.
    whole: bool

    @property
    def letters_lost(self) -> int:
        """Negative if letters were added."""
        return len("".join(self.expected)) - len("".join(self.heard))

    @property
    def words_lost(self) -> int:
        return len(self.expected) - len(self.heard)

    @property
    def distance(self) -> int:
        return Levenshtein.distance("".join(self.expected), "".join(self.heard))


def differences(text: str, transcript: str, language: str | None) -> list[Difference]:
    """Outside English, `12,50 €` has few readings as a token, so its spoken form is tried too."""
    pairs = [(text, transcript)]
    if language != "en":
        said, heard = (rewrite(each, spoken_forms(each, language)) for each in pairs[0])
        pairs.append((said, heard))
    found = (_differences(*pair, language) for pair in dict.fromkeys(pairs))
    return min(found, key=lambda each: sum(difference.distance for difference in each))


def _differences(text: str, transcript: str, language: str | None) -> list[Difference]:
    expected, heard = _closest(tokens(text, language), tokens(transcript, language))
    runs: list[list[int]] = []
    for step in Indel.opcodes(expected, heard):
        if step.tag == "equal":
            continue
        # One word that matches inside a difference, such as "the", is chance.
        if runs and step.src_start - runs[-1][1] <= 1:
            runs[-1][1], runs[-1][3] = step.src_end, step.dest_end
        else:
            runs.append([step.src_start, step.src_end, step.dest_start, step.dest_end])
    return [
        Difference(expected[a:b], heard[c:d], b == len(expected), b - a == len(expected))
        for a, b, c, d in runs
    ]


def _closest(*sides: list[Token]) -> list[Reading]:
    """The words of each side, with every number and sign read in the way that agrees best."""
    chosen = [[token.readings[0] for token in side] for side in sides]
    for index, side in enumerate(sides):
        own, other = chosen[index], _letters(chosen[1 - index])
        for place, token in enumerate(side):
            # A reading that nobody said must not be chosen for being short.
            rest = token.readings[1:]
            said = [r for r in rest if token.is_given or not r or _occurs("".join(r), other)]
            if said:
                readings = [token.readings[0], *said]
                before, after = _letters(own[:place]), _letters(own[place + 1 :])
                costs = [Levenshtein.distance(before + "".join(r) + after, other) for r in readings]
                own[place] = readings[costs.index(min(costs))]
    return [tuple(chain.from_iterable(side)) for side in chosen]


def _letters(readings: list[Reading]) -> str:
    return "".join(chain.from_iterable(readings))


def _occurs(part: str, letters: str) -> bool:
    return fuzz.partial_ratio(part, letters, score_cutoff=85) > 0
