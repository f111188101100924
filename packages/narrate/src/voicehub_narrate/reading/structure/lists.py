"""Lists of contents and indexes that the file does not mark as such."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from voicehub_narrate.reading.blocks import Block, Document
from voicehub_narrate.reading.omissions import CONTENTS, INDEX
from voicehub_narrate.reading.structure.labels import is_title, label_of

_HEADING = re.compile(
    r"(?:(?:table of |brief )?contents|list of (?:illustrations|figures|tables)|inhalt"
    r"|inhaltsverzeichnis|table des matières|sommaire|[ií]ndice|содержание|оглавление|目[次录錄])"
    r"[.:]?",
    re.IGNORECASE,
)
_LEADER = re.compile(r"(?:\. ?\. ?\.|…|\t| {3}) ?(?:\d{1,4}|[ivx]{1,5})$")
_PAGE = re.compile(r"(?<=\D)[\s.,…]\d{1,4}$")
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


def mark_contents(document: Document) -> None:
    """Mark runs of lines that name later headings, or that end in dots and a page's number."""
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
        end = finder.end_of_list(start)
        for line in lines[start:end]:
            listed[line.block].add(line.number)
        start = max(end, start + 1)
    document.blocks = []
    for index, block in enumerate(blocks):
        if not (numbers := listed.get(index)):
            document.blocks.append(block)
            continue
        for first, part in block.cut({min(numbers), max(numbers) + 1}):
            part.matter = CONTENTS if first == min(numbers) else ""
            document.blocks.append(part)


class _Finder:
    def __init__(self, blocks: list[Block], lines: list[_Line]) -> None:
        self._blocks, self._lines = blocks, lines
        #: The last block with each key: among headings, and among all short blocks.
        self._headings: dict[str, int] = {}
        self._short: dict[str, int] = {}
        for index, block in enumerate(blocks):
            if len(block.text) <= (_LONGEST if block.level else 80):
                keys = dict.fromkeys(_keys_of_heading(block), index)
                self._short |= keys
                self._headings |= keys if block.level else {}

    def end_of_list(self, start: int) -> int:
        """The end of the list that starts at this line; `start` itself if none does."""
        line = self._lines[start]
        if _HEADING.fullmatch(line.text):
            end, entries = self._run(start + 1, self._short, _STRAYS)
            after = self._lines[start + 1 : start + 2]
            is_bare = all(self._blocks[one.block].level for one in (line, *after))
            following = self._blocks[line.block + 1 : line.block + 2]
            is_bare |= any(one.matter == CONTENTS for one in following)
            return end if entries > 1 else start + is_bare
        before = self._lines[start - 1].text if start else ""
        is_introduced = before.endswith((":", ".")) and not is_title(before)
        if (start < _FRONT and not is_introduced) or _LEADER.search(line.text[-12:]):
            end, entries = self._run(start, self._headings, 1, needs_name=True)
            return end if entries > 2 else start
        return start

    def _run(
        self, start: int, known: dict[str, int], strays: int, needs_name: bool = False
    ) -> tuple[int, int]:
        end, entries, seen = start, 0, set[str]()
        for index in range(start, len(self._lines)):
            line = self._lines[index]
            if index - end >= strays or len(line.text) > _LONGEST:
                break
            keys = {_key(line.text), _key(_PAGE.sub("", line.text))} - {""}
            block = self._blocks[line.block]
            has_leader = _LEADER.search(line.text[-12:])
            is_heading = (block.level or block.entries) and not has_leader
            if is_heading and (needs_name or keys & seen or not self._heads_a_list(index, known)):
                break
            seen |= keys
            if any(known.get(key, -1) > line.block for key in keys) or (
                has_leader and not needs_name
            ):
                end, entries = index + 1, entries + 1
        return end, entries

    def _heads_a_list(self, index: int, known: dict[str, int]) -> bool:
        """Whether a heading is itself an entry: it comes again, as does what follows it."""
        return all(
            known.get(_key(_PAGE.sub("", line.text)), -1) > line.block
            or known.get(_key(line.text), -1) > line.block
            or _LEADER.search(line.text[-12:])
            for line in self._lines[index : index + 2]
        )


def _key(text: str) -> str:
    """A title's letters, without its label. For a label alone, its number."""
    text = _SECTION_NUMBER.sub("", text.strip())
    label = label_of(text)
    letters = "".join(filter(str.isalnum, label.title if label else text)).casefold()
    return letters or (f"#{label.number}" if label else "")


def _keys_of_heading(block: Block) -> Iterator[str]:
    text = " ".join(block.text.split())
    yield from map(_key, {text, *block.text.split("\n"), *(title for _, title in block.entries)})
    if block.level and (label := label_of(text)):
        yield f"#{label.number}"


def mark_index(document: Document) -> None:
    """Mark a section that is headed "Index" and whose lines mostly end in pages' numbers."""
    sections: list[list[Block]] = [[]]
    for block in document.blocks:
        if block.level and len(block.text) > 1 and block.text.lower() != "symbols":
            sections.append([])
        sections[-1].append(block)
    for heading, *rest in sections[1:]:
        if re.search(r"\bindex\W?$", heading.text, re.IGNORECASE):
            lines = [line for block in rest for line in block.text.split("\n") if len(line) > 1]
            if 2 * sum(bool(re.search(r"[,.] ?\d+\W?$", line[-12:])) for line in lines) > len(
                lines
            ):
                for block in (heading, *rest):
                    block.matter = block.matter or INDEX
