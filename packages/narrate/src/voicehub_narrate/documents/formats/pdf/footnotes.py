"""Finds the notes at the foot of a column, so that they do not cut its last sentence in two."""

import re
from collections import Counter

from voicehub_narrate.documents.formats.pdf.lines import Line, Type
from voicehub_narrate.documents.numerals import LEVEL
from voicehub_narrate.documents.omissions import NOTE_MARKS, Omissions

#: After a word or a clause. After a number, a letter or a unit, a raised figure is a power.
_MARK = re.compile(
    r"(?:(?<=[^\W\d]{4})|(?<=[.,;:!?”’\"]))[⁰¹²³⁴-⁹]{1,3}(?![⁰¹²³⁴-⁹])"
    r"|(?<=[\w.,;:!?”’])[*†‡]{1,3}(?=\s|$)"
)
_NOTE = re.compile(r"[⁰¹²³⁴-⁹]+|\d{1,3}(?![.,:/⁄]?\d)|[*†‡]+")


def mark_footnotes(page: list[Line], body: Type, omissions: Omissions) -> None:
    """A note is in small type, and opens with a mark that stands once in the text above."""
    feet = _feet([line for line in page if not line.kind], body)
    text = [line for line in page if line not in feet]
    marks = Counter(mark.translate(LEVEL) for line in text for mark in _MARK.findall(line.text))
    noted: set[str] = set()
    small = [line for line in page if line in feet]
    for above, line in zip([None, *small], small, strict=False):
        label = found[0].translate(LEVEL) if (found := _NOTE.match(line.text)) else ""
        if found and marks[label] == 1 and label not in noted:
            noted.add(label)
            line.note, line.anchors = True, (f"{line.page}#{label}",)
            line.text = f"{label}. {line.text[found.end() :].lstrip('. ')}"
        elif above:
            line.note = above.note and not body.is_apart(above, line)
    for line in text if noted else ():
        _drop_marks(line, noted, omissions)


def _feet(page: list[Line], body: Type) -> set[Line]:
    """The small type that ends the page, or a column in the page's lower half."""
    feet: set[Line] = set()
    for after, line in zip([None, *reversed(page)], reversed(page), strict=False):
        is_last = after is None or after in feet
        ends_a_column = after and line.y < (line.head + line.foot) / 2 and after.is_right_of(line)
        if body.is_small(line) and (is_last or ends_a_column):
            feet.add(line)
    return feet


def _drop_marks(line: Line, noted: set[str], omissions: Omissions) -> None:
    def without(found: re.Match[str]) -> str:
        if (label := found[0].translate(LEVEL)) in noted:
            line.cites += (f"{line.page}#{label}",)
            if not omissions.keep_all:
                omissions.add(NOTE_MARKS, found[0], line.place)
                return ""
        return found[0]

    line.text = _MARK.sub(without, line.text)
