"""Leaves out page numbers and running heads, where they can hardly be anything else."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from math import inf
from typing import NamedTuple

import regex

from voicehub_narrate.documents.formats.pdf.lines import Line, Type
from voicehub_narrate.documents.numerals import roman
from voicehub_narrate.documents.omissions import PAGE_NUMBERS, Omissions
from voicehub_narrate.documents.structure.labels import label_of

#: In points from the paper's edge. Word processors start the body an inch from it.
_MARGIN = 68
_NUMBER = r"(?i:page )?(?P<number>\d{1,5}|[ivxl]{1,7})(?: ?(?:of|/) ?\d{1,3})?"
_ALONE = re.compile(rf"(?:[-–—~\[(] ?(?=.*[-–—~\])]$))?{_NUMBER}(?: ?[-–—~\])])?")
#: A number within a head. "3 days to go", "Step 3" and "Total due: 3" are not such.
_OPENING = re.compile(rf"{_NUMBER} (?P<head>[A-Z]\S* .+)")
_CLOSING = re.compile(rf"(?P<head>\S+ .*?[^:]) {_NUMBER}")
#: A sum of money, or a label and its figure.
_VALUE = regex.compile(r"\p{Sc}|\d (?:[A-Z]{3}|dollars|euros|pounds)$|:(?: \d|$)")
_GAP = re.compile(r"\t| [|·•] | [-–—] (?=[Pp]age )")


@dataclass(eq=False)
class _Row:
    """Lines that stand side by side, near the top or the foot of a page."""

    lines: list[Line]
    is_top: bool
    is_in_margin: bool
    is_small: bool
    #: Its pieces of text, less the page's number once that is found.
    parts: list[str]
    number: str = ""

    @property
    def page(self) -> int:
        return self.lines[0].page

    @property
    def is_outside(self) -> bool:
        """Whether its place or its type is not that of the body."""
        return self.is_in_margin or self.is_small


class _Number(NamedTuple):
    row: _Row
    #: The index of the part that holds it, and what else that part holds.
    part: int
    head: str
    #: Its value less the page's own, from 1.
    offset: int

    @property
    def stands_out(self) -> bool:
        """Whether it is set apart at the start of its row, or is called a page's."""
        return not (self.part or self.head) or "page " in self.row.parts[self.part].lower()

    def doubt(self) -> tuple[int, ...]:
        """Of a page's numbers, that with the least is taken for the page's."""
        return not self.row.is_in_margin, len(self.head), abs(self.offset), self.row.is_top


def drop_furniture(
    pages: list[list[Line]], labels: list[str], body: Type, omissions: Omissions
) -> None:
    """`labels` has the number that the file gives each page, if it gives any."""
    count = sum(map(bool, pages))
    rows = [row for page in pages for row in _rows(page, body)]
    _take_numbers(rows, labels, count)
    headings = (line.text for page in pages for line in page if body.is_large(line))
    dropped = {line for page in pages for line in page if line.is_furniture}
    heads = _heads(rows, {word for text in headings for word in _words(text)}, count)
    # TeX sets a number far above the page's foot. At the top that is a stanza's number, unless
    # the heads of other pages count along with it.
    heads_count = any(row.number and row.is_top for row in heads)
    for row in rows:
        is_bare = row.number and not row.parts
        if row in heads or (is_bare and (row.is_outside or not row.is_top or heads_count)):
            dropped.update(row.lines)
        elif row.number and row.is_outside and not row.lines[-1].is_furniture:
            _drop_last_number(row, omissions)
    for page in pages:
        gone = [line.text for line in page if line in dropped]
        omissions.add(PAGE_NUMBERS, " ".join(gone), page[0].place if page else "")
        page[:] = [line for line in page if line not in dropped]


def _drop_last_number(row: _Row, omissions: Omissions) -> None:
    """From a head that is spoken. A number before one may be an item's, so that stays."""
    line = row.lines[-1]
    rest, _, last = line.text.rpartition("\t")
    if last == row.number and _ALONE.fullmatch(last):
        omissions.add(PAGE_NUMBERS, last, line.place)
        line.text = rest


def _rows(page: list[Line], body: Type) -> Iterator[_Row]:
    """Up to three at each end of the page that stand apart from the rest, or a bare number."""
    for _, lines in groupby(sorted(page, key=lambda x: (x.turn, x.y)), lambda line: line.turn):
        rows: list[list[Line]] = []
        for line in lines:
            if not rows or line.y - rows[-1][0].y > line.size / 2:
                rows.append([])
            rows[-1].append(line)
        for is_top, inward in ((False, rows[:4]), (True, rows[::-1][:4])):
            gaps = [body.is_apart(a[0], b[0]) for a, b in pairwise(inward)]
            for index, row in enumerate(inward[:3]):
                line = max(row, key=lambda line: line.size)
                row.sort(key=lambda line: line.left)
                text = "\t".join(line.text for line in row)
                depth = line.head - line.y if is_top else line.y - line.foot
                if len(text) > 300 or not 0 < depth < (line.head - line.foot) / 5:
                    break
                is_apart = any([*gaps, True][index:3]) and not body.is_large(line)
                if is_apart or (not index and _ALONE.fullmatch(text) and not is_top):
                    yield _Row(row, is_top, depth < _MARGIN, body.is_small(line), _GAP.split(text))


def _take_numbers(rows: list[_Row], labels: list[str], count: int) -> None:
    """Numbers follow the pages if they are the pages' own, or rise as their neighbours do."""
    numbers = [number for row in rows for number in _numbers(row, labels[row.page])]
    # Front matter lowers a page's number. A high one that always follows words is "Order 1001".
    offsets = {number.offset for number in numbers if number.offset <= 0 or number.stands_out}
    numbers = [number for number in numbers if number.offset in offsets]
    seen = {(number.row.page, number.offset) for number in numbers}
    best: dict[int, _Number] = {}
    for number in sorted(numbers, key=_Number.doubt):
        page = number.row.page
        if not number.offset or any((page + by, number.offset) in seen for by in (-2, -1, 1, 2)):
            best.setdefault(page, number)
    for row, part, head, _ in best.values() if 2 * len(best) >= count else ():
        row.number = row.parts[part]
        row.parts[part : part + 1] = [head] if head else []


def _numbers(row: _Row, label: str) -> Iterator[_Number]:
    for index, part in enumerate(row.parts):
        found = _ALONE.fullmatch(part) or _CLOSING.fullmatch(part) or _OPENING.fullmatch(part)
        if part == label:
            yield _Number(row, index, "", 0)
        elif found:
            written, head = found["number"], found.groupdict().get("head", "")
            value = int(written) if written.isdecimal() else roman(written.upper())
            offset = 0 if written == label else value - row.page - 1
            is_value = index > 0 and row.parts[index - 1].endswith(":")
            if not is_value and (not head or row.is_outside):
                yield _Number(row, index, head, offset)


def _heads(rows: list[_Row], heading_words: set[str], count: int) -> set[_Row]:
    """Rows in the margin of most pages that repeat themselves, or the book's headings."""
    # A long head takes two lines, with the page's number on the second.
    floors = {row.page: row.lines[0].y for row in rows if row.number and row.is_top}
    rows = [
        x for x in rows if x.parts and (x.is_outside or x.lines[0].y >= floors.get(x.page, inf))
    ]
    pages: defaultdict[str, set[int]] = defaultdict(set)
    figures: defaultdict[str, set[str]] = defaultdict(set)
    for row in rows:
        for part in row.parts:
            pages[part].add(row.page)
            if re.search(r"[\d:]", part):
                figures[part.partition(" ")[0]].add(part)

    def is_head(part: str) -> bool:
        label = label_of(part)
        words = _words(label.title if label and label.kind and label.title else part)
        if any(map(str.isalpha, words)) and heading_words.issuperset(words):
            return True
        kin = figures[part.partition(" ")[0]]
        varies = part in kin and len(kin) > 1  # "Status: paid", and on one page "Status: late"
        return not _VALUE.search(part) and not varies and _are_most(pages[part], count)

    known = set(filter(is_head, pages))
    heads = [row for row in rows if known.issuperset(row.parts)]
    sides = [[row for row in heads if row.is_top == is_top] for is_top in (True, False)]
    return {row for side in sides if _are_most({x.page for x in side}, count) for row in side}


def _are_most(pages: Collection[int], count: int) -> bool:
    """Of the left or of the right pages, since each side may have a head of its own."""
    odd = sum(page % 2 for page in pages)
    return len(pages) >= max(min(count, 3), 2) and 4 * max(odd, len(pages) - odd) > count


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())
