"""Joins a PDF's lines into paragraphs and headings."""

import re
from collections import Counter
from itertools import groupby

from voicehub_narrate.documents.blocks import Block
from voicehub_narrate.documents.formats.pdf.lines import INITIAL, Line, Type
from voicehub_narrate.documents.spelling import is_word, join_broken_words
from voicehub_narrate.documents.structure.labels import ends_a_sentence, label_of

_BULLET = re.compile(r"^[•◦▪■●]\s*")
_CAPITAL = re.compile(r"[\"'“‘«]?[^\W\d_]")
#: The rest of a drop capital's word. A large Q beside "Why?" is no such capital.
_REST = re.compile(r"(?![A-Z][a-z])[^\W\d_]+")
_LONGEST_HEADING = 200
#: The most drop capitals that are looked for on a page.
_INITIALS = 30


def paragraphs(lines: list[Line], body: Type) -> list[Block]:
    """A paragraph runs on over a page's footnotes, which follow it."""
    pages = (list(page) for _, page in groupby(lines, lambda line: line.page))
    lines = [line for page in pages for line in _with_initials(page)]
    groups: list[list[Line]] = []
    order = {line: index for index, line in enumerate(lines)}
    for is_note in (False, True):
        flow = [line for line in lines if line.note == is_note]
        for index, line in enumerate(flow):
            if not index or _opens(flow, index, body):
                groups.append([])
            groups[-1].append(line)
    groups.sort(key=lambda group: order[group[0]])
    levels = _levels(groups, body)
    blocks: list[Block] = []
    for group, level in zip(groups, levels, strict=True):
        text, first = "\n".join(line.text for line in group), group[0]
        text = _BULLET.sub("", text)
        label = label_of(blocks[-1].text) if level and blocks and blocks[-1].level else None
        if label and not label.title and not first.entries and not label_of(text):
            blocks[-1].text += f"\n{text}"  # "Chapter 3", and its title in other type
            blocks[-1].level = min(blocks[-1].level, level)
        elif text:
            cites = tuple(anchor for line in group for anchor in line.cites)
            block = Block(text, level, entries=first.entries, note=first.note, place=first.place)
            block.anchors, block.cites = first.anchors, cites
            blocks.append(block)
    join_broken_words(blocks)  # the typesetter broke them, so even raw text has them whole
    return blocks


def _opens(lines: list[Line], index: int, body: Type) -> bool:
    """Whether this line opens a paragraph."""
    above, line = lines[index - 1], lines[index]
    if line.entries or line.anchors or _BULLET.match(line.text) or above.titles != line.titles:
        return True
    if line.titles:
        return False
    is_below = above.page == line.page and above.y > line.y
    is_cut = not ends_a_sentence(above.text)
    if body.is_large(above) or body.is_large(line):
        is_alike = abs(above.size - line.size) < 0.05 * line.size
        return not (is_alike and is_below and above.y - line.y < 1.8 * line.size)
    if is_cut and line.text[0].islower():
        return is_below and above.y - line.y > 2 * body.leading * body.size
    if (is_below and body.is_apart(above, line)) or abs(above.size - line.size) > 0.15 * line.size:
        return True
    # A line ends its paragraph if the next word would have fitted on it.
    near = [one for one in lines[max(index - 8, 0) : index + 4] if one.page == above.page]
    margin = max((one.right for one in near if one.left < above.right), default=0)
    if above.right + 0.6 * line.size * (len(line.text.split()[0]) + 2) < margin:
        return True
    column = (one for one in lines[max(index - 8, 0) : index + 8] if one.page == line.page)
    edge = min((one.left for one in column if one.right > line.left), default=line.left)
    return not is_cut and 0.6 * line.size < line.left - edge < 6 * line.size


def _levels(groups: list[list[Line]], body: Type) -> list[int]:
    """Headings are the outline's titles, and short text in a large size that comes again."""
    sizes = [
        round(group[0].size)
        if body.is_large(group[0]) and sum(len(line.text) for line in group) <= _LONGEST_HEADING
        else 0
        for group in groups
    ]
    # Type that is only on the first pages is that of the title page.
    seen = {(size, group[0].page) for size, group in zip(sizes, groups, strict=True) if size}
    pages = Counter(size for size, _ in seen)
    is_short = groups[-1][0].page < 4 if groups else True
    later = {size for size, page in seen if page > 1 or is_short}
    ranked = sorted((size for size in later if pages[size] > 1), reverse=True)
    ranks = {size: min(rank, 6) for rank, size in enumerate(ranked, 1)}
    return [
        min(group[0].entries[-1][0], 6)
        if group[0].titles and group[0].entries
        else ranks.get(size, 0)
        for size, group in zip(sizes, groups, strict=True)
    ]


def _with_initials(page: list[Line]) -> list[Line]:
    """Put each drop capital into the highest line beside it. A file may store it anywhere."""
    joined = set()
    for initial in [line for line in page if _CAPITAL.fullmatch(line.text)][:_INITIALS]:
        beside = (
            line
            for line in page
            if initial.size > INITIAL * line.size
            and 0 < line.left - initial.left < 2 * initial.size
            and -1 < line.y - initial.y < initial.size
        )
        line = max(beside, key=lambda line: line.y, default=None)
        if line and (rest := _REST.match(line.text)):
            capital = initial.text[-1]
            is_alone = capital in "AIO" and is_word(rest[0]) and not is_word(capital + rest[0])
            line.text = initial.text + (" " if is_alone else "") + line.text
            line.left, line.entries = initial.left, initial.entries or line.entries
            joined.add(initial)
    return [line for line in page if line not in joined]
