"""What a book or a table tells the stage of a text, beyond its characters."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from voicehub_text.lexicon.entries import Lexicon


class Excerpt(str):
    """A part of a longer work, whose pauses have no total. Plan it with a `text_format`."""

    #: In a heading, a lone `II` is a number.
    heading: bool
    #: The work's own, which comes before any among the voice's options.
    lexicon: Lexicon | None

    def __new__(cls, text: str, *, heading: bool = False, lexicon: Lexicon | None = None) -> Self:
        """It is equal to `text`."""
        excerpt = super().__new__(cls, text)
        excerpt.heading, excerpt.lexicon = heading, lexicon
        return excerpt
