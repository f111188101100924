"""A list of contents that the file does not mark as one."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from voicehub_narrate.documents.blocks import Block, Manuscript
from voicehub_narrate.documents.omissions import CONTENTS
from voicehub_narrate.documents.structure.labels import label_of

_HEADING = re.compile(
    r"(?:(?:table of |brief )?contents|inhalt|inhaltsverzeichnis|table des matières|sommaire"
    r"|[ií]ndice|содержание|оглавление|目[次录錄])[.:]?",
    re.IGNORECASE,
)
_LEADER = re.compile(r"(?:\. ?\. ?\.|…|\t| {3}) ?(?:\d{1,4}|[ivx]{1,5})$")
_PAGE = re.compile(r"(?<=\D)[\s.,…]\d{1,4}$|(?<=[.…]) ?[ivx]{1,5}$")
_SECTION_NUMBER = re.compile(r"^[\dA-Z]{1,2}(?:\.\d{1,2})+\.?\s")
_LONGEST = 400
#: This many lines in a row that name no heading end a list.
_STRAYS = 4
#: A list with no heading of its own counts only this near the start, in lines.
_FRONT = 30


class _Line(NamedTuple):
    block: int
    number: int
    text: str


def mark_contents(document: Manuscript) -> None:
    """Mark the lines under "Contents" that name later headings. Any others among them stay.

    With no such heading, the lines must open the book, and have the chapters' numbers too.
    """
    blocks = document.blocks
    lines = [
        _Line(index, number, text.strip())
        for index, block in enumerate(blocks)
        for number, text in enumerate(() if block.matter else block.text.split("\n"))
        if text.strip()
    ]
    finder = _Finder(blocks, lines)
    listed: defaultdict[int, set[int]] = defaultdict(set)
    start = 0
    while start < len(lines):
        found = finder.list_at(start)
        for index in found:
            listed[lines[index].block].add(lines[index].number)
        start = max(found, default=start) + 1
    document.blocks = []
    for index, block in enumerate(blocks):
        if not (numbers := listed.get(index)):
            document.blocks.append(block)
            continue
        for first, part in block.cut(numbers ^ {number + 1 for number in numbers}):
            part.matter = CONTENTS if first in numbers else ""
            document.blocks.append(part)


class _Finder:
    def __init__(self, blocks: list[Block], lines: list[_Line]) -> None:
        self._blocks, self._lines = blocks, lines
        #: The last heading with each key.
        self._headings = {
            key: index
            for index, block in enumerate(blocks)
            if block.level or block.entries
            for key in _keys_of_heading(block, blocks[index + 1 : index + 2])
        }

    def list_at(self, start: int) -> list[int]:
        """The lines of the list that starts at this one, if any does."""
        line = self._lines[start]
        if _HEADING.fullmatch(line.text):
            entries = self._entries(start + 1)
            following = self._blocks[line.block + 1 : line.block + 2]
            is_declared = any(block.matter == CONTENTS for block in following)
            return [start, *entries] if entries or is_declared else []
        if start >= _FRONT:
            return []
        entries = list(takewhile(self._is_numbered_entry, range(start, len(self._lines))))
        return entries if len(entries) > 2 else []

    def _entries(self, start: int) -> list[int]:
        """Where most name headings, a line that ends in dots and a page's number is an entry."""
        named: list[int] = []
        paged: list[int] = []
        last, seen = start - 1, set[str]()
        for index in range(start, len(self._lines)):
            line = self._lines[index]
            if index - last > _STRAYS or len(line.text) > _LONGEST or _HEADING.fullmatch(line.text):
                break
            keys, block = _keys(line.text), self._blocks[line.block]
            has_leader = _LEADER.search(line.text[-12:])
            is_heading = (block.level or block.entries) and not has_leader
            if is_heading and (keys & seen or not self._names_a_heading(index)):
                break
            if self._names_a_heading(index) and (
                has_leader or not keys & seen or _label(line.text)
            ):
                named.append(last := index)
            elif has_leader:
                paged.append(last := index)
            seen |= keys
        if len(named) < 2:
            return []
        return named + paged if len(named) > len(paged) else named

    def _names_a_heading(self, index: int) -> bool:
        line = self._lines[index]
        return any(self._headings.get(key, -1) > line.block for key in _keys(line.text))

    def _is_numbered_entry(self, index: int) -> bool:
        line = self._lines[index]
        if self._blocks[line.block].level or not (number := _label(line.text)):
            return False
        return any(self._headings.get(number + key, -1) > line.block for key in _keys(line.text))


def _label(text: str) -> str:
    return f"#{label.number}" if (label := label_of(text)) else ""


def _key(text: str) -> str:
    """A title's letters, without its label. For a label alone, its number."""
    text = _SECTION_NUMBER.sub("", text.strip())
    label = label_of(text)
    return "".join(filter(str.isalnum, label.title if label else text)).casefold() or _label(text)


def _keys(entry: str) -> set[str]:
    return {_key(entry), _key(_PAGE.sub("", entry))} - {""}


def _keys_of_heading(block: Block, after: list[Block]) -> Iterator[str]:
    """Each with and without its number. A bare "Chapter 3" may have its title in the next block."""
    own = [" ".join(block.text[:_LONGEST].split()), *block.text[:_LONGEST].split("\n")]
    titles = [*(own if block.level else ()), *(title for _, title in block.entries)]
    if (number := _label(titles[0])) and _key(titles[0]) == number:
        titles += (one.text for one in after if len(one.text) <= 80)
    for key in (number, *map(_key, titles)):
        yield from (key, number + key)
