"""Finds the headings of a text that does not mark them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from voicehub_narrate.documents.blocks import Block, Manuscript
from voicehub_narrate.documents.structure.labels import Label, ends_a_sentence, is_title, label_of

_PART, _CHAPTER, _SECTION = 1, 2, 3
_NAMED = re.compile(
    r"(?:prologue|epilogue)(?:\s*[.:–—-].{0,80})?|(?:preface|foreword|introduction|afterword"
    r"|conclusion|appendix(?: [A-Z])?)\.?",
    re.IGNORECASE,
)
_LONGEST = 120


@dataclass(slots=True)
class _Candidate:
    block: int
    line: int
    #: It may take a title, or the rest of one, from the next line.
    lines: int
    label: Label
    #: The count of the document's lines before it.
    position: int


def find_headings(document: Manuscript) -> None:
    """Give a level to lines such as "Chapter 3: The Ford" and "II.", as blocks of their own.

    A document that has contents, or a level of heading that repeats, is left as it is.
    """
    blocks = document.blocks
    marked = Counter(block.level for block in blocks if block.level and not block.note)
    if any(block.entries for block in blocks) or max(marked.values(), default=0) > 1:
        return
    found = list(_in_sequence(_unlisted(list(_candidates(blocks)))))
    if not any(rank == _CHAPTER and candidate.label.number for candidate, rank in found):
        found = [(candidate, min(rank, _CHAPTER)) for candidate, rank in found]
    ranks = sorted({rank for _, rank in found})
    by_block: defaultdict[int, dict[int, int]] = defaultdict(dict)
    for candidate, rank in found:
        levels = by_block[candidate.block]
        levels[candidate.line] = min(max(marked, default=0) + ranks.index(rank) + 1, 6)
        levels.setdefault(candidate.line + candidate.lines, 0)
    document.blocks = []
    for index, block in enumerate(blocks):
        for start, part in block.cut(by_block[index]) if index in by_block else [(-1, block)]:
            part.level = by_block[index].get(start, 0) if start >= 0 else part.level
            document.blocks.append(part)


def _candidates(blocks: list[Block]) -> Iterator[_Candidate]:
    position = 0
    for index, block in enumerate(blocks):
        lines = [line.strip() for line in block.text.split("\n")]
        may_open = not (block.matter or block.note or block.level)
        for number, line in enumerate(lines if may_open else ()):
            if len(line) <= _LONGEST and (label := _heading(lines, number)):
                rest = lines[number + 1] if number + 1 < len(lines) else ""
                is_pair = len(lines) == 2 and not number and len(rest) <= 60 and rest[-1:] != "."
                has_more = rest and not label_of(rest) and label.kind
                takes = has_more and (is_pair or (not label.title and is_title(rest)))
                yield _Candidate(index, number, 2 if takes else 1, label, position + number)
        position += len(lines)


def _heading(lines: list[str], number: int) -> Label | None:
    line, is_alone = lines[number], len(lines) == 1
    label = Label("chapter", "", line, True) if _NAMED.fullmatch(line) else label_of(line)
    if label is None:
        return None
    before = lines[number - 1] if number else ""
    after = lines[number + 1] if number + 1 < len(lines) else ""
    is_after_text = before and not before.endswith("*")  # a row of stars parts two scenes
    is_fresh = not is_after_text or ends_a_sentence(before) or is_title(before) or label_of(before)
    if not is_fresh or after[:1].islower() or (not is_alone and line[0].islower()):
        return None  # in the middle of a wrapped sentence
    if not label.title or not label.number:
        return label
    if not label.kind:
        is_sentence = label.title.endswith(".") and not label.title.isupper()
        is_clear = label.has_stop or label.title.isupper()
        is_roman = not line[0].isdigit()
        is_short = is_roman and is_alone and len(line) <= 60
        is_heading = is_clear and not is_sentence and (is_title(label.title) or is_short)
        return label if is_heading else None
    is_apart = not number and len(lines) <= 2
    is_plain = not ends_a_sentence(line) and len(line) <= 60
    is_stopped = label.has_stop and "," not in line[: -len(label.title)]
    return label if is_title(label.title) or (is_stopped and (is_apart or is_plain)) else None


def _unlisted(candidates: list[_Candidate]) -> list[_Candidate]:
    """Without those that follow one another with no text between, as in a list of contents."""
    runs: list[list[_Candidate]] = []
    for candidate in candidates:
        last = runs[-1][-1] if runs else None
        if last is None or candidate.position > last.position + last.lines:
            runs.append([])
        runs[-1].append(candidate)
    return [candidate for run in runs for candidate in _after_the_list(run)]


def _after_the_list(run: list[_Candidate]) -> list[_Candidate]:
    """The book may start right after its contents: "Part One", "Chapter 1", "I."."""
    ranks = [_rank(candidate.label) for candidate in run]
    if len(set(ranks)) == len(run):
        return run
    start = len(run) - 1
    while start and ranks[start - 1] < ranks[start]:
        start -= 1
    first = run[start].label
    opens = first.number in ("1", "one", "first", "the first")
    is_repeated = any(candidate.label == first for candidate in run[:start])
    return run[start:] if opens or is_repeated else []


def _in_sequence(candidates: list[_Candidate]) -> Iterator[tuple[_Candidate, int]]:
    """Each heading with its rank. A numeral alone is one only where the numbers count up."""
    ranked = [(candidate, _rank(candidate.label)) for candidate in candidates]
    counted: set[int] = set()
    numbered = (pair for pair in ranked if pair[0].label.number.isdecimal())
    for _, group in groupby(sorted(numbered, key=lambda pair: pair[1]), lambda pair: pair[1]):
        awaited: dict[int, _Candidate] = {}
        for candidate, _ in group:
            number = int(candidate.label.number)
            if before := awaited.pop(number, None):
                counted |= {before.position, candidate.position}
            if before or number == 1 or candidate.label.kind:
                awaited[number + 1] = candidate
    return (pair for pair in ranked if pair[0].label.kind or pair[0].position in counted)


def _rank(label: Label) -> int:
    return _PART if label.kind == "part" else _CHAPTER if label.kind or label.title else _SECTION
