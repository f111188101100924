"""A piece is the text of one request."""

import re
from dataclasses import dataclass

#: Arriving text yields this to have all that came before it spoken at once. It is an empty string
#: known by its identity, so it changes neither the spans nor the items' join.
FLUSH: str = type("Flush", (str,), {})()


@dataclass(frozen=True)
class Piece:
    """A stretch of the caller's text, as written. A text stage's pieces say something else."""

    start: int
    text: str
    #: Seconds of silence. A piece that is a pause says nothing.
    pause: float = 0

    @property
    def span(self) -> tuple[int, int]:
        """Where it lies in the caller's text."""
        return self.start, self.start + len(self.text)

    @property
    def spoken(self) -> str:
        """The text that the model is asked to say."""
        return self.text

    @property
    def phonemes(self) -> str | None:
        """What a family that speaks phonemes is given, in its own alphabet. None for any other."""
        return None

    def source(self, start: int, end: int) -> tuple[int, int]:
        """The span of the caller's text that `spoken[start:end]`, which is not empty, came from."""
        return self.start + start, self.start + end

    def divided(self, parts: list["Piece"]) -> list["Piece"]:
        """This piece, cut where `parts` cut its spoken text."""
        return [Piece(self.start + part.start, part.text) for part in parts]


def in_turn(tag: re.Pattern[str] | None, text: str, turn: str) -> tuple[str, str]:
    """`text` with the speaker's tag `turn`, unless it opens with one; and its last tag."""
    if tag is None:
        return text, turn
    text = text if tag.match(text) else turn + text
    return text, [turn, *(found[0] for found in tag.finditer(text))][-1]
