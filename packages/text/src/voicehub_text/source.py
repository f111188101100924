"""The caller's text, as far as it has arrived."""

import re
from array import array
from bisect import bisect
from io import StringIO


class Source:
    """Gives any span of it, and names places in it."""

    def __init__(self) -> None:
        self._text, self._lines = StringIO(newline=""), array("I", [0])
        self.length = self._taken = 0

    def add(self, text: str) -> None:
        """Append to it."""
        self._lines.extend(self.length + found.end() for found in re.finditer("\n", text))
        self._text.seek(self.length)
        self.length += self._text.write(text)

    def read(self, start: int, end: int) -> str:
        """The text of a span."""
        self._text.seek(start)
        return self._text.read(end - start)

    def take(self, end: int) -> tuple[int, str]:
        """Where the next piece starts, and its text up to `end`."""
        start, self._taken = self._taken, max(end, self._taken)
        return start, self.read(start, self._taken)

    def place(self, offset: int) -> str:
        """As "line 2, column 5"."""
        line = bisect(self._lines, offset)
        return f"line {line}, column {offset - self._lines[line - 1] + 1}"
