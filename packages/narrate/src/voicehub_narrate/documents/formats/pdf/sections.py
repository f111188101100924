"""Finds the numbered sections of a paper, whose headings are hardly larger than its text."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from voicehub_narrate.documents.formats.pdf.lines import Line, Type
from voicehub_narrate.documents.numerals import roman
from voicehub_narrate.documents.structure.labels import label_of

_NUMBERED = re.compile(r"(?:(\d{1,2})((?:\.\d{1,2})*)\.?|([IVX]{1,5})\.)\s+(?=[^\W\d_a-z])")
_UNNUMBERED = re.compile(
    r"(?i:abstract|acknowledge?ments?|appendix\b.*|bibliography|limitations|references)"
)
_FEWEST, _MOST_LINES = 3, 3
_LARGER, _LONGEST_LABEL = 1.03, 40
#: Capitals that are smaller than this are a label in a figure.
_SMALL_CAPITALS = 0.7


def mark_sections(lines: list[Line], body: Type) -> None:
    """Give each the entry that an outline would. They share a type, and count up from 1."""
    lines = [line for line in lines if not (line.is_aside or line.note or line.turn)]
    fonts = Counter(line.font for line in lines if line.font and line.size == body.size)
    usual = max(fonts, key=fonts.__getitem__, default="")
    headings = list(_set_apart(lines, body, usual))
    counted: defaultdict[tuple[float, str], list[Line]] = defaultdict(list)
    for first, *_ in headings:
        if _number(first) == (len(counted[_style(first, body)]) + 1, 1):
            counted[_style(first, body)].append(first)
    style = max((style for style in counted if len(counted[style]) >= _FEWEST), default=None)
    if style is None:
        return
    larger = {line.page for line in lines if line.size > 1.12 * style[0] and line.page}
    labels = (label_of(line.text) for line in lines if len(line.text) < _LONGEST_LABEL)
    named = {label.number for label in labels if label and label.kind}
    if len(larger) > 1 or {"1", "2"} <= named or {"one", "two"} <= named:
        return  # the book has chapters, and these are within one
    section = 0
    for heading in headings:
        first, title = heading[0], " ".join(" ".join(line.text for line in heading).split())
        number, depth = _number(first)
        if first in counted[style]:
            section = number
        elif not number:
            # Type of the text's own size also opens paragraphs, so there the words must tell.
            is_alike = section and _style(first, body) == style and first.size > _LARGER * body.size
            depth = int(bool(is_alike or _UNNUMBERED.fullmatch(title)))
        elif number != section or depth == 1:
            continue
        if depth:
            first.entries = ((depth, title),)
            for line in heading:
                line.titles = True


def _style(line: Line, body: Type) -> tuple[float, str]:
    """Its font, if its size does not tell it from the text."""
    return line.size, "" if line.size > _LARGER * body.size else line.font


def _number(line: Line) -> tuple[int, int]:
    """That of its section, and its depth: (3, 2) for "3.1 Method"."""
    if not (found := _NUMBERED.match(line.text)):
        return 0, 0
    return (int(found[1]), 1 + found[2].count(".")) if found[1] else (roman(found[3]), 1)


def _set_apart(lines: list[Line], body: Type, usual: str) -> Iterator[list[Line]]:
    """Each few lines that have space above them, and are in capitals or in a type of their own."""

    def runs_on(above: Line, line: Line) -> bool:
        return above.page == line.page and above.y >= line.y and not body.is_apart(above, line)

    def stands_out(line: Line) -> bool:
        is_own = line.font not in ("", usual) and not body.is_small(line)
        is_capitals = line.text.isupper() and line.size > _SMALL_CAPITALS * body.size
        return is_own or is_capitals or line.size > _LARGER * body.size

    for at, line in enumerate(lines):
        if not stands_out(line) or (at and runs_on(lines[at - 1], line)):
            continue
        heading = [line]
        for below in lines[at + 1 : at + 1 + _MOST_LINES]:
            is_alike = _style(below, body) == _style(line, body) and stands_out(below)
            if not (is_alike and runs_on(heading[-1], below)) or _number(below)[0]:
                break
            heading.append(below)
        if len(heading) <= _MOST_LINES and not heading[-1].text.endswith((".", ",")):
            yield heading
