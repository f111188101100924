"""Finds the line that each entry of a PDF's outline leads to."""

from collections.abc import Iterable
from typing import Any

from voicehub_narrate.reading.formats.pdf.lines import Line
from voicehub_narrate.reading.structure.labels import label_of


def mark_outline(pages: list[list[Line]], outline: Iterable[list[Any]]) -> None:
    """An entry gives a page, and at best a height on it. Its title says which line is meant."""
    for depth, title, number, height in outline:
        later = (pages[at] for at in range(max(number, 0), len(pages)))
        if not (page := next(filter(None, later), None)):
            continue
        is_exact = height and page[0].page == number
        below = [line for line in page if not is_exact or line.y <= height + line.size]
        if not (lines := _title_lines(below, title) or _title_lines(page, title)):
            # An entry at the very foot of a page leads to the top of the next.
            following = pages[page[0].page + 1 :][:1]
            lines = (below or next(filter(None, following), page))[:1]
        else:
            for line in lines:
                line.titles = True
        kept = (entry for entry in lines[0].entries[:20] if entry[0] < depth)
        lines[0].entries = (*kept, (depth, title))


def _title_lines(lines: list[Line], title: str) -> list[Line]:
    """The first lines that spell the title, with a label such as "Chapter 3" above them."""
    wanted = _letters(title)
    for start in range(len(lines) if wanted else 0):
        for end in range(start + 1, min(start + 4, len(lines) + 1)):
            if _letters(" ".join(line.text for line in lines[start:end])) == wanted:
                label = label_of(lines[start - 1].text) if start else None
                has_label = label is not None and not label.title and bool(label.kind)
                return lines[start - has_label : end]
    return []


def _letters(text: str) -> str:
    label = label_of(text)
    return (
        "".join(filter(str.isalpha, label.title if label and label.title else text)).casefold()
        or text
    )
