"""What stands at the head and foot of pages: running heads, page numbers and footnotes."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from itertools import pairwise

from voicehub_narrate.reading.formats.pdf.lines import Line, Type
from voicehub_narrate.reading.omissions import NOTE_MARKS, PAGE_NUMBERS, Omissions
from voicehub_narrate.reading.structure.labels import label_of, roman

_NUMBER = re.compile(r"\b(?:\d{1,5}|[ivxl]{1,7})\b")
_BARE_NUMBER = re.compile(r"\W*(?:page )?(?:\d{1,5}|[ivxl]{1,7})(?: ?(?:of|/) ?\d+)?\W*", re.I)
_MARK = re.compile(r"(?<=\S)[⁰¹²³⁴-⁹]+|(?<=[\w.,;:!?”’])[*†‡]+(?=\s|$)")
_NOTE = re.compile(r"[⁰¹²³⁴-⁹]+|\d{1,3}(?!\d)|[*†‡]+")
_LOWERED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")


def drop_running_heads(pages: list[list[Line]], body: Type, omissions: Omissions) -> None:
    """Drop the outermost lines that repeat from page to page, or that count the pages."""
    edges = [line for page in pages for line in _edges(page, body)]
    alike: defaultdict[Hashable, list[Line]] = defaultdict(list)
    for line in edges:
        for sign in _signs(line):
            alike[sign].append(line)
    # A line that only opens some chapters repeats too, but not on pages so near one another.
    running = {
        line
        for lines in alike.values()
        if len({one.page for one in lines}) >= max(min(3, len(pages)), 2)
        and 3 * sum(b.page - a.page <= 2 for a, b in pairwise(lines)) >= len(lines)
        for line in lines
    }
    # The head of a short chapter does not repeat, but it stands where the others do.
    rows = Counter(round(line.y) for page in pages for line in page)
    heads = Counter(round(line.y) for line in running)
    running |= {line for line in edges if heads[round(line.y)] > 0.6 * rows[round(line.y)]}
    for page in pages:
        heights = [line.y for line in page if line not in running] or [0]
        low, high = min(heights) + 1, max(heights) - 1
        dropped = {line for line in page if line in running and not low < line.y < high}
        omissions.add(PAGE_NUMBERS, " ".join(line.text for line in dropped))
        page[:] = [line for line in page if line not in dropped]


def _edges(page: list[Line], body: Type) -> Iterator[Line]:
    """Up to two rows at the top and the bottom, if they stand apart or are only a number."""
    rows: list[list[Line]] = []
    for line in sorted(page, key=lambda line: -line.y):
        if not rows or rows[-1][0].y - line.y > line.size / 2:
            rows.append([])
        rows[-1].append(line)
    gaps = [body.is_apart(above[0], below[0]) for above, below in pairwise(rows)]
    for index, row in enumerate(rows):
        is_top = index < 2 and any([*gaps, True][index:2])
        is_bottom = index >= len(rows) - 2 and any([True, *gaps][max(len(rows) - 2, 0) : index + 1])
        for line in row:
            is_number = index in (0, len(rows) - 1) and _BARE_NUMBER.fullmatch(line.text)
            if is_number or ((is_top or is_bottom) and not body.is_large(line)):
                yield line


def _signs(line: Line) -> set[Hashable]:
    """What it would share with other running heads: its text, or its number less the page's."""
    row = round(line.y / 4)
    signs: set[Hashable] = {(row, line.text)}
    label = label_of(line.text)
    numbers = _NUMBER.findall(line.text)[1 if label and label.kind else 0 :]
    is_bare = _BARE_NUMBER.fullmatch(line.text)
    for number in numbers:
        if is_bare or line.text.startswith(number) or line.text.endswith(number):
            value = int(number) if number.isdecimal() else roman(number.upper())
            signs.add((row, value - line.page))
    return signs


def mark_footnotes(pages: list[list[Line]], body: Type, omissions: Omissions) -> None:
    """A note is in small type at the foot of the page, and opens with a mark from the page."""
    for page in pages:
        first = len(page)
        while first and page[first - 1].size < 0.95 * body.size:
            first -= 1
        marks = {mark for line in page[:first] for mark in _MARK.findall(line.text)}
        marks = {mark.translate(_LOWERED) for mark in marks}
        noted: set[str] = set()
        for line in page[first:]:
            label = found[0].translate(_LOWERED) if (found := _NOTE.match(line.text)) else ""
            if found and label in marks - noted:
                noted.add(label)
                line.anchors = (f"{line.page}#{label}",)
                line.text = f"{label}. {line.text[found.end() :].lstrip('. ')}"
            line.note = bool(noted)
        for line in page[:first]:
            _drop_marks(line, noted, omissions)


def _drop_marks(line: Line, noted: set[str], omissions: Omissions) -> None:
    def without(found: re.Match[str]) -> str:
        """With no note on the page, "x²" is a power, but "rain.²" leads to an endnote."""
        label = found[0].translate(_LOWERED)
        follows_a_clause = re.search(r"\w{3}[.,;:!?”’]+$", found.string[: found.start()][-8:])
        if label in noted:
            line.cites += (f"{line.page}#{label}",)
        elif not (label.isdigit() and follows_a_clause):
            return found[0]
        if omissions.keep_all:
            return found[0]
        omissions.add(NOTE_MARKS, found[0])
        return ""

    line.text = _MARK.sub(without, line.text)
