"""Plain text: paragraphs between blank lines, with the marks that e-texts use."""

import re
from collections import defaultdict

from voicehub_narrate.documents.blocks import Block, Manuscript
from voicehub_narrate.documents.omissions import NOTE_MARKS, PICTURES, Omissions, numbered_lines

_PARAGRAPH = re.compile(r"[^\n]+(?:\n[^\n]+)*")
_ILLUSTRATION = re.compile(
    r"^\[Illustration(?::(?:[^\[\]]|\[[^\[\]]{0,200}\]){0,1000}+)?\]$", re.MULTILINE
)
_ITALICS = re.compile(r"_(?<![\w/]_)(?=[^\s_])([^_]{1,2000}+)(?<=\S)_(?!\w)")
_MARK = re.compile(r"\[(?<=\S\[)(\d{1,3}|[A-Z*])\]")
_NOTE = re.compile(r"\[(?:Footnote\b ?(\w{0,4}):|(\d{1,3}|\*)\]\s)")
_NOTES_HEADING = re.compile(r"(?:foot|end)?notes?:?", re.IGNORECASE)
#: A note whose bracket is still open after this many paragraphs has lost its end.
_LONGEST_NOTE = 20


def read_plain(text: str, omissions: Omissions, with_notes: bool) -> Manuscript:
    """Without `with_notes`, a note is a paragraph like any other."""
    lines = [line.strip() for line in text.splitlines()]
    omissions.source += numbered_lines(lines)
    text = "\n".join(lines)
    if not omissions.keep_all:
        text = omissions.blank(PICTURES, text, map(re.Match.span, _ILLUSTRATION.finditer(text)))
    blocks, line, start = [], 1, 0
    for found in _PARAGRAPH.finditer(text):
        line, start = line + text.count("\n", start, found.start()), found.start()
        blocks.append(Block(found[0], place=f"line {line}"))
    if with_notes:
        _find_notes(blocks, omissions)
    for block in [] if omissions.keep_all else blocks:
        block.text = _ITALICS.sub(r"\1", block.text)
    return Manuscript(blocks)


def _find_notes(blocks: list[Block], omissions: Omissions) -> None:
    """Notes are "[Footnote 1: ...]", and "[1] ..." under "Notes" or after a mark such as ".[1]".

    Each takes one mark with it. Any other, as in "items[1]", is the author's.
    """
    #: By label, and by whether they follow a clause: the block and the offset of each.
    marks: defaultdict[tuple[str, bool], list[tuple[int, int]]] = defaultdict(list)
    taken: defaultdict[int, set[int]] = defaultdict(set)
    is_headed = False
    for index, block in enumerate(blocks):
        found = _NOTE.match(block.text)
        has_heading = bool(index and _NOTES_HEADING.fullmatch(blocks[index - 1].text))
        is_headed = bool(found) and (has_heading or is_headed)
        if found:
            label, is_declared = found[1] or found[2] or "", found[1] is not None
            own = marks[label, True] or (marks[label, False] if is_declared or is_headed else [])
            if own:
                at, offset = own.pop()
                taken[at].add(offset)
                block.anchors = (str(index),)
                blocks[at].cites += block.anchors
            block.note = block.note or is_declared or bool(block.anchors)
            if block.note and has_heading:
                blocks[index - 1].note, blocks[index - 1].level = True, 6
        for mark in _MARK.finditer(block.text):
            follows_a_clause = block.text[mark.start() - 1] in '.,;:!?”’"'
            marks[mark[1], follows_a_clause].append((index, mark.start()))
    for at, offsets in () if omissions.keep_all else taken.items():
        _drop_marks(blocks[at], offsets, omissions)
    for index, block in enumerate(blocks):
        if block.note and block.text.startswith("[Footnote"):
            _close_note(blocks[index : index + _LONGEST_NOTE])


def _drop_marks(block: Block, offsets: set[int], omissions: Omissions) -> None:
    def without(found: re.Match[str]) -> str:
        if found.start() not in offsets:
            return found[0]
        omissions.add(NOTE_MARKS, found[0], block.place)
        return ""

    block.text = _MARK.sub(without, block.text)


def _close_note(blocks: list[Block]) -> None:
    """A note goes on to the bracket that closes it, and what follows that is the book again."""
    depth = 0
    for count, block in enumerate(blocks, 1):
        depth += block.text.count("[") - block.text.count("]")
        if depth <= 0:
            is_whole = block.text.rstrip(".").endswith("]")
            for part in blocks[:count]:
                part.note = is_whole
            if is_whole:  # a model may take brackets for a tag
                block.text = "".join(block.text.rsplit("]", 1))
                blocks[0].text = blocks[0].text[1:]
            return
