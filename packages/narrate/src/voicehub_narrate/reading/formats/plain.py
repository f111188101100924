"""Plain text: paragraphs between blank lines, with the marks that e-texts use."""

import re
from itertools import pairwise

from voicehub_narrate.reading.blocks import Block, Document
from voicehub_narrate.reading.omissions import LINE_NUMBERS, NOTE_MARKS, Omissions

_ILLUSTRATION = re.compile(r"\[Illustration\b(?:[^\[\]]|\[[^\[\]]{0,200}\]){0,1000}+\]")
_ITALICS = re.compile(r"(?<![\w/])_(?=[^\s_])([^_]{1,2000}+)(?<=\S)_(?!\w)")
_MARK = re.compile(r"(?<=\S)\[(\d{1,3}|[A-Z*])\]")
_NOTE = re.compile(r"\[(?:Footnote\b ?(\w{0,4}):|(\d{1,3}|[A-Z*])\]\s)")
_NOTES_HEADING = re.compile(r"(?:foot|end)?notes?:?", re.IGNORECASE)
_LINE_NUMBER = re.compile(r"(?<=\S) {2,}+(\d{0,4}[05])$")
#: A note whose bracket is still open after this many paragraphs has lost its end.
_LONGEST_NOTE = 20


def read_plain(text: str, omissions: Omissions, with_notes: bool) -> Document:
    """Without `with_notes`, a note is a paragraph like any other."""
    lines = [line.strip() for line in text.splitlines()]
    if not omissions.keep_all:
        _drop_line_numbers(lines, omissions)
    text = "\n".join(lines)
    if not omissions.keep_all:
        omissions.add("captions of illustrations", " ".join(_ILLUSTRATION.findall(text)))
        text = _ILLUSTRATION.sub("", text)
    blocks = [Block(part.strip()) for part in text.split("\n\n") if part.strip()]
    if with_notes:
        _find_notes(blocks, omissions)
    for block in [] if omissions.keep_all else blocks:
        block.text = _ITALICS.sub(r"\1", block.text)
    return Document(blocks)


def _drop_line_numbers(lines: list[str], omissions: Omissions) -> None:
    """A number in the margin counts lines if the next one is as many lines on as it is larger."""
    verses = enumerate(index for index, line in enumerate(lines) if line)
    numbers = [(n, at, found) for n, at in verses if (found := _LINE_NUMBER.search(lines[at]))]
    for pair in pairwise(numbers):
        (first, _, low), (second, _, high) = pair
        if int(high[1]) - int(low[1]) == second - first:
            for _, at, found in pair:
                omissions.add(LINE_NUMBERS, lines[at][found.start() :])
                lines[at] = lines[at][: found.start()]


def _find_notes(blocks: list[Block], omissions: Omissions) -> None:
    """Notes are "[Footnote 1: ...]", and "[1] ..." after a mark [1]."""
    cited: set[str] = set()
    labels: set[str] = set()
    for index, block in enumerate(blocks):
        found = _NOTE.match(block.text)
        if found and (found[1] is not None or found[2] in cited):
            labels.add(label := found[1] or found[2] or "")
            block.anchors = (label,)
            for part in _whole_note(blocks[index : index + _LONGEST_NOTE]):
                part.note = True
            if index and _NOTES_HEADING.fullmatch(blocks[index - 1].text):
                blocks[index - 1].note, blocks[index - 1].level = True, 6
        block.cites = tuple(_MARK.findall(block.text))
        cited.update(block.cites)

    def without_mark(found: re.Match[str]) -> str:
        """With no note of that number, "items[1]" is the author's."""
        if found[1] not in labels and found.string[found.start() - 1] not in '.,;:!?”’"':
            return found[0]
        omissions.add(NOTE_MARKS, found[0])
        return ""

    for block in [] if omissions.keep_all else blocks:
        block.text = _MARK.sub(without_mark, block.text)


def _whole_note(blocks: list[Block]) -> list[Block]:
    """The blocks up to the one that closes the first one's bracket."""
    depth = 0
    for count, block in enumerate(blocks, 1):
        depth += block.text.count("[") - block.text.count("]")
        if depth <= 0:
            if blocks[0].text.startswith("[Footnote") and block.text.endswith("]"):
                block.text = block.text[:-1]
                blocks[0].text = blocks[0].text[1:]  # a model may take brackets for a tag
            return blocks[:count]
    return blocks[:1]
