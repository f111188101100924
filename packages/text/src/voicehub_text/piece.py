"""A piece whose spoken text is not its written text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from voicehub.plugin import Piece
from voicehub_text.direction import DIRECTION, as_prose


@dataclass(frozen=True)
class SpokenPiece(Piece):
    """Knows, for each character that is said, where in the caller's text it came from."""

    said: str = ""
    starts: Sequence[int] = field(default=(), compare=False, repr=False)
    ends: Sequence[int] = field(default=(), compare=False, repr=False)
    turn_tag: re.Pattern[str] | None = field(default=None, compare=False, repr=False)

    @property
    def spoken(self) -> str:
        """The text that the model is asked to say."""
        return self.said

    def source(self, start: int, end: int) -> tuple[int, int]:
        """The span of the caller's text that `spoken[start:end]`, which is not empty, came from."""
        return self.starts[start], self.ends[end - 1]

    def divided(self, parts: list[Piece]) -> list[Piece]:
        """This piece, cut where `parts` cut its spoken text."""
        pieces: list[Piece] = []
        start, last = self.span
        for part in self._with_whole_direction(parts):
            cut, end = part.span[1], last
            if cut < len(self.said):
                # A space may open the next word's reading, as in " one" for the 1 of "#1".
                letter = max(part.start + len(part.text.rstrip()) - 1, 0)
                end = max(self.ends[letter], min(self.ends[cut - 1], self.starts[cut]))
                if self.said[cut].isspace():  # marks that close a sentence, such as **, stay
                    end = max(end, self.starts[cut])
            end, own = min(max(start, end), last), slice(*part.span)
            text = self.text[start - self.start : end - self.start]
            said = as_prose(self.turn_tag, part.text) if part.start else part.text
            starts, ends = self.starts[own], self.ends[own]
            pieces.append(SpokenPiece(start, text, 0, said, starts, ends, self.turn_tag))
            start = end
        return pieces

    def _with_whole_direction(self, parts: list[Piece]) -> list[Piece]:
        """A direction is not cut, nor parted from the first words."""
        if self.turn_tag is not DIRECTION or not (found := DIRECTION.match(self.said)):
            return parts
        first_word = len(self.said) - len(self.said[found.end() :].lstrip())
        rest = [part for part in parts if part.start > first_word]
        return [Piece(0, self.said[: rest[0].start if rest else None]), *rest]
