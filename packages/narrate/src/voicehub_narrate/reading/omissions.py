"""The account of what is in a file and is not spoken."""

from collections import Counter
from dataclasses import dataclass

import regex

CONTENTS = "lists of contents"
COPYRIGHT = "the copyright page"
GUTENBERG = "Project Gutenberg's header and licence"
INDEX = "the index"
LINE_NUMBERS = "line numbers"
NOTES = "footnotes and endnotes"
NOTE_MARKS = "note marks"
PAGE_NUMBERS = "page numbers and running heads"

# Where words are not spaced, each character counts as one.
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]|[^\s\p{Han}\p{Hiragana}\p{Katakana}]+")


@dataclass(frozen=True)
class LeftOut:
    """Text of the file that is not spoken."""

    #: Such as "the index" or "note marks".
    what: str
    words: int


def count_words(text: str) -> int:
    words = text.split() if text.isascii() else _WORD.findall(text)
    return len(words) - words.count(".")  # the dots that lead to a page's number


class Omissions:
    """Counts the words that are left out, by kind."""

    def __init__(self, keep_all: bool) -> None:
        self.keep_all = keep_all
        self._words: Counter[str] = Counter()

    def add(self, what: str, text: str) -> None:
        self._words[what] += count_words(text)

    def listed(self) -> list[LeftOut]:
        """The largest first."""
        return [LeftOut(what, words) for what, words in self._words.most_common() if words]
