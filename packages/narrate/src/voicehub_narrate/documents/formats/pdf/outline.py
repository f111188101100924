"""Finds the line that each entry of a PDF's outline leads to."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import Any

from voicehub_narrate.documents.formats.pdf.lines import Line
from voicehub_narrate.documents.structure.labels import label_of

#: How many of a page's lines are looked at.
_LINES = 300


def mark_outline(pages: list[list[Line]], outline: Iterable[list[Any]]) -> None:
    """An entry gives a page, and at best a height on it. Its title says which line is meant."""
    pages = [page[:_LINES] for page in pages if page]
    titles_on = cache(lambda at: _titles(pages[at]))
    for depth, title, number, height in outline:
        if (at := bisect_left(pages, number, key=lambda page: page[0].page)) == len(pages):
            continue
        page = pages[at]
        is_exact = height and page[0].page == number
        below = [line for line in page if not is_exact or line.y <= height + line.size]
        spelled, lower = titles_on(at).get(_letters(title), []), set(below)
        if spelled:
            lines = next((lines for lines in spelled if lines[-1] in lower), spelled[0])
            for line in lines:
                line.titles = True
        else:
            # An entry at the very foot of a page leads to the top of the next.
            lines = below or pages[min(at + 1, len(pages) - 1)]
        kept = (entry for entry in lines[0].entries[:20] if entry[0] < depth)
        lines[0].entries = (*kept, (depth, title))


def _titles(lines: list[Line]) -> dict[str, list[list[Line]]]:
    """Each run of up to three lines by its letters, with a label such as "Chapter 3" above it."""
    runs = defaultdict(list)
    for start in range(len(lines)):
        label = label_of(lines[start - 1].text) if start else None
        has_label = label is not None and not label.title and bool(label.kind)
        for end in range(start + 1, min(start + 4, len(lines) + 1)):
            letters = _letters(" ".join(line.text for line in lines[start:end]))
            runs[letters].append(lines[start - has_label : end])
    return runs


def _letters(text: str) -> str:
    label = label_of(text)
    title = label.title if label and label.title else text
    return "".join(filter(str.isalpha, title)).casefold() or text
