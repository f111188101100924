"""A place in text that is still arriving.

A reader looks ahead only through `Cursor.peek`, which answers only when more text cannot change
its answer. That is why the result does not depend on where the text was cut.
"""

from collections.abc import Callable
from contextlib import suppress

import regex

from voicehub_text.traced import Event, Traced

#: How many consumed characters a pattern may look back at.
_BEHIND = 2


class Undecided(Exception):
    """The answer depends on text that has not arrived. Nothing has been consumed."""


class Cursor:
    """Moves over the text, and collects what is to be said for it in `events`."""

    def __init__(self, events: list[Event], offset: int = 0) -> None:
        self.events = events
        #: The last characters that were consumed, and then those that were not.
        self.text, self.index = "\n" * _BEHIND, _BEHIND
        self._offset, self._size = offset - _BEHIND, _BEHIND
        #: Whether no more text is waited for.
        self.ended = False

    def extend(self, text: str, *, ended: bool) -> None:
        """Add text. If it has `ended`, patterns see a line's end after it."""
        done = self.index - _BEHIND
        self.text = self.text[done : self._size] + text
        self.index, self._offset, self._size = _BEHIND, self._offset + done, len(self.text)
        self.ended = ended
        if ended:
            self.text += "\n"

    def run(self, step: Callable[[], object]) -> list[Event]:
        """Take steps until the text runs out or one is `Undecided`, and give up the events."""
        with suppress(Undecided):
            while self.left:
                step()
        events, self.events = self.events, []
        return events

    def rewind(self, count: int) -> str:
        """Go back this far, and give up the text not yet consumed. `extend` must add both again."""
        rest, self._offset = self.text[self.index : self._size], self.position - count - _BEHIND
        self.text, self.index, self._size = "\n" * _BEHIND, _BEHIND, _BEHIND
        return rest

    def part(self, start: int, end: int) -> "Cursor":
        """A cursor over `text[start:end]` alone, which adds to the same events."""
        part = Cursor(self.events, self._offset + start)
        part.extend(self.text[start : min(end, self._size)], ended=True)
        return part

    @property
    def left(self) -> int:
        """How many characters have not been consumed."""
        return self._size - self.index

    @property
    def position(self) -> int:
        """Where it is in the caller's text."""
        return self._offset + self.index

    def peek(self, pattern: regex.Pattern[str]) -> regex.Match[str] | None:
        """The match here. A pattern must have a bounded length, and end on a character it needs.

        Raises:
            Undecided: The text so far is only the start of a match.
        """
        found = pattern.match(self.text, self.index, partial=not self.ended)
        if found and found.partial:
            raise Undecided
        return found

    def distance(self, pattern: regex.Pattern[str]) -> int:
        """How far it is to where the pattern matches, or may yet match."""
        found = pattern.search(self.text, self.index, partial=not self.ended)
        return min(found.start() - self.index, self.left) if found else self.left

    def take(self, count: int) -> Traced:
        """Consume the next characters, and give them."""
        start, index = self.position, self.index
        self.drop(count)
        return Traced.copy(self.text[index : self.index], start)

    def keep(self, count: int) -> None:
        """Say the next characters as they are."""
        self.events.append(self.take(count))

    def drop(self, count: int) -> None:
        """Say nothing for the next characters."""
        self.index += min(count, self.left)

    def replace(self, count: int, words: str) -> None:
        """Say `words` for the next characters."""
        start = self.position
        self.drop(count)
        self.events.append(Traced.instead(words, start, self.position))
