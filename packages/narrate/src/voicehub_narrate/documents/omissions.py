"""The account of what is in a file and is not spoken."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import regex

from voicehub_text import Unreadable
from voicehub_text.internal import CHARACTER, UNSPACED

COMMENTS = "comments"
CONTENTS = "lists of contents"
COPYRIGHT = "the copyright page"
GUTENBERG = "Project Gutenberg's header and licence"
INDEX = "the index"
LINE_NUMBERS = "line numbers"
HIDDEN = "hidden text"
NOTES = "footnotes and endnotes"
NOTE_MARKS = "note marks"
PAGE_NUMBERS = "page numbers and running heads"
PICTURES = "descriptions of pictures"
STRUCK = "struck text"

_WORD = regex.compile(rf"{CHARACTER}|[^\s{UNSPACED}]+")


@dataclass(frozen=True, slots=True)
class Passage:
    """Some of a file's text, and where it stands."""

    #: Such as "page 3", "line 12" or "chapter2.xhtml".
    place: str
    text: str


@dataclass(frozen=True)
class LeftOut:
    """Text of the file that is not spoken."""

    #: The reason, such as "the index" or "note marks".
    what: str
    words: int
    passages: tuple[Passage, ...] = ()


def numbered_lines(lines: Iterable[str]) -> Iterator[Passage]:
    return (Passage(f"line {number}", line) for number, line in enumerate(lines, 1) if line)


def count_words(text: str) -> int:
    words = text.split() if text.isascii() else _WORD.findall(text)
    return len(words) - words.count(".")  # the dots that lead to a page's number


class Omissions:
    """What a file holds, what is left out of it and why, and what cannot be read."""

    def __init__(self, keep_all: bool, skip: frozenset[str] = frozenset()) -> None:
        self.keep_all, self.skip = keep_all, skip
        #: The file's own text, taken with no rule of ours, to compare with what a reader hands on.
        self.source: list[Passage] = []
        self.unreadable: list[Unreadable] = []
        self._reworded: list[str] = []
        self._passages: dict[str, list[Passage]] = {}

    def add(self, what: str, text: str, place: str = "") -> None:
        if text := " ".join(text.split()):
            self._passages.setdefault(what, []).append(Passage(place, text))

    def add_unwritten(self, what: str, text: str, place: str) -> None:
        """Leave out what is not in `source`, such as an attribute's value."""
        self.add(what, self.reword("", text), place)

    def refuse(self, place: str, text: str, reason: str) -> None:
        self.unreadable.append(Unreadable(place, text, reason))

    def blank(self, what: str, text: str, spans: Iterable[tuple[int, int]]) -> str:
        """A file's text without these parts, which are left out. Its lines keep their numbers."""
        kept, line, done = [], 1, 0
        for start, end in spans:
            line += text.count("\n", done, start)
            self.add(what, text[start:end], f"line {line}")
            kept += [text[done:start], "\n" * text.count("\n", start, end)]
            line, done = line + len(kept[-1]), end
        return "".join([*kept, text[done:]])

    def reword(self, written: str, said: str) -> str:
        """Note, and give back, other words for the same thing. Either may be empty.

        A list's label is said and not written, and a tag is written and not said.
        """
        self._reworded.append(written)
        if said:
            self.source.append(Passage("", said))
        return said

    def texts(self) -> Iterator[str]:
        """All of the source that is known not to be spoken as it is written."""
        yield from self._reworded
        yield from (place.text for place in self.unreadable)
        for passages in self._passages.values():
            yield from (passage.text for passage in passages)

    def listed(self) -> list[LeftOut]:
        """The largest first."""
        found = [
            LeftOut(what, sum(count_words(passage.text) for passage in passages), tuple(passages))
            for what, passages in self._passages.items()
        ]
        return sorted((part for part in found if part.words), key=lambda part: -part.words)
