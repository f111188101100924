"""A piece whose spoken text is not its written text."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from voicehub.plugin import Piece


@dataclass(frozen=True)
class SpokenPiece(Piece):
    """Knows, for each character that is said, where in the caller's text it came from."""

    said: str = ""
    starts: Sequence[int] = field(default=(), compare=False, repr=False)
    ends: Sequence[int] = field(default=(), compare=False, repr=False)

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
        for part in parts:
            cut, end = part.span[1], last
            if cut < len(self.said):
                # A space may open the next word's reading, as in " one" for the 1 of "#1".
                letter = max(part.start + len(part.text.rstrip()) - 1, 0)
                end = max(self.ends[letter], min(self.ends[cut - 1], self.starts[cut]))
                if self.said[cut].isspace():  # marks that close a sentence, such as **, stay
                    end = max(end, self.starts[cut])
            end, own = min(max(start, end), last), slice(*part.span)
            text = self.text[start - self.start : end - self.start]
            pieces.append(SpokenPiece(start, text, 0, part.text, self.starts[own], self.ends[own]))
            start = end
        return pieces
