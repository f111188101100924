"""What every kind of document is read into."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

from voicehub_narrate.documents.omissions import LeftOut
from voicehub_text import Unreadable

#: A start and an end in a page's text, counted without its white space.
Span = tuple[int, int]


class Source(NamedTuple):
    """The page of an EPUB that a block was read from, and the parts of its text."""

    page: str
    parts: tuple[Span, ...]


@dataclass(slots=True)
class Block:
    """A paragraph, heading, list item or table row, with no markup but tags such as <break>."""

    text: str
    #: 1 to 6 for a heading.
    level: int = 0
    #: The title of the chapter that starts here.
    chapter: str | None = None
    #: The depth, from 1, and title of each entry of the file's own contents that leads here.
    entries: tuple[tuple[int, str], ...] = ()
    #: What this is, if it is not the book: "the index".
    matter: str = ""
    #: Which of those that a listener may skip it is part of, such as "code" and "tables".
    kinds: frozenset[str] = frozenset()
    #: Whether it is part of a footnote or an endnote.
    note: bool = False
    #: The names by which links lead here.
    anchors: tuple[str, ...] = ()
    #: The anchors that its note marks lead to.
    cites: tuple[str, ...] = ()
    #: Where it stands in the file, for messages: "page 3" or "line 12".
    place: str = ""
    source: Source | None = None
    #: Whether `text` is a whole SSML file, for the text stage to read as it is.
    is_ssml: bool = False
    #: Whether it is the break between two scenes, or follows a rule.
    scene: bool = False

    def place_of(self, line: int) -> str:
        """Where one of its lines stands, counted from 0."""
        first = re.fullmatch(r"(.*\bline )(\d+)", self.place)
        return f"{first[1]}{int(first[2]) + line}" if first else self.place

    def cut(self, starts: Collection[int]) -> Iterator[tuple[int, "Block"]]:
        """Its parts, each with its first line's number, when it is cut before these lines."""
        lines = self.text.split("\n")
        for start, end in pairwise(sorted({0, *starts, len(lines)})):
            part = replace(self, text="\n".join(lines[start:end]).strip())
            if start:
                part.entries, part.anchors, part.scene = (), (), False
                part.place = self.place_of(start)
            if part.text:
                yield start, part


@dataclass
class Manuscript:
    """A book's text, in reading order, and what the file says of it. What is unknown is empty."""

    blocks: list[Block] = field(default_factory=list)
    title: str = ""
    #: Several are joined by ", ".
    author: str = ""
    narrator: str = ""
    #: A year, or an ISO date.
    date: str = ""
    #: A tag such as "en" or "pt-BR".
    language: str = ""
    #: The bytes of an image file.
    cover: bytes | None = None
    #: In an exported script, the names of the narrator's voice, of the one that its quotations
    #: were given, and of each part's.
    voice: str = ""
    dialogue: str = ""
    cast: dict[str, str] = field(default_factory=dict)
    left_out: list[LeftOut] = field(default_factory=list)
    unreadable: list[Unreadable] = field(default_factory=list)
