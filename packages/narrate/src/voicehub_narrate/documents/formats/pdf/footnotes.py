"""Finds the notes at the foot of a page, so that they do not cut its last sentence in two."""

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
    first = len(page)
    while first and body.is_small(page[first - 1]):
        first -= 1
    marks = Counter(mark.translate(LEVEL) for x in page[:first] for mark in _MARK.findall(x.text))
    noted: set[str] = set()
    for index, line in enumerate(page[first:], first):
        label = found[0].translate(LEVEL) if (found := _NOTE.match(line.text)) else ""
        if found and marks[label] == 1 and label not in noted:
            noted.add(label)
            line.note, line.anchors = True, (f"{line.page}#{label}",)
            line.text = f"{label}. {line.text[found.end() :].lstrip('. ')}"
        elif index > first:
            line.note = page[index - 1].note and not body.is_apart(page[index - 1], line)
    for line in page[:first] if noted else ():
        _drop_marks(line, noted, omissions)


def _drop_marks(line: Line, noted: set[str], omissions: Omissions) -> None:
    def without(found: re.Match[str]) -> str:
        if (label := found[0].translate(LEVEL)) in noted:
            line.cites += (f"{line.page}#{label}",)
            if not omissions.keep_all:
                omissions.add(NOTE_MARKS, found[0], line.place)
                return ""
        return found[0]

    line.text = _MARK.sub(without, line.text)
