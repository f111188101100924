"""From timed words to timed characters, which is how this API tells what was said when."""

import re
from typing import NamedTuple

from voicehub_server import Part

# Pipecat knows that a word has ended only from the space after it.
_AFTER_A_WORD = re.compile(r"(?:[^\w\s]|_)*\s?")


class Character(NamedTuple):
    """One character of the text, in seconds from the start of the speech."""

    text: str
    start: float
    end: float


class Alignment:
    """Gives each character of a speech's text once, in order, and never goes back in time.

    A word's characters share its time evenly, and those between words take none. Where there are
    no words, a piece's characters share the piece's time.
    """

    def __init__(self) -> None:
        self._given, self._clock = 0, 0.0
        #: The length of the audio so far.
        self.seconds = 0.0

    def add(self, part: Part, text: str) -> list[Character]:
        """The characters that this part times. `text` is all that has arrived."""
        self.seconds += part.seconds
        characters: list[Character] = []
        for timed in sorted((*part.words, *part.pieces), key=lambda timed: timed.span[1]):
            first, last = timed.span
            if last > self._given:
                after = _AFTER_A_WORD.match(text, last)
                self._clock = max(self._clock, timed.start)
                characters += self._spread(text, first, self._clock)
                characters += self._spread(text, last, timed.end)
                if after and not text[last - 1].isspace():
                    characters += self._spread(text, after.end(), self._clock)
        if part.last:
            characters += self._spread(text, len(text), self.seconds)
        return characters

    def _spread(self, text: str, to: int, until: float) -> list[Character]:
        """Share the time until `until` among the characters up to `to`."""
        if not (stretch := text[self._given : to]):
            return []
        start, until = self._clock, max(until, self._clock)
        step = (until - start) / len(stretch)
        edges = [*(start + step * index for index in range(len(stretch))), until]
        self._given, self._clock = to, until
        return list(map(Character, stretch, edges, edges[1:]))


def spaced(characters: list[Character]) -> list[Character]:
    """With a space for each line break or tab, since Pipecat splits words only at spaces."""
    return [each._replace(text=" ") if each.text.isspace() else each for each in characters]
