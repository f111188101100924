"""Joins a PDF's lines into paragraphs and headings."""

import re
from collections import Counter, defaultdict
from itertools import groupby, pairwise

from voicehub_narrate.documents.blocks import Block
from voicehub_narrate.documents.formats.pdf.lines import INITIAL, Line, Type
from voicehub_narrate.documents.spelling import is_word, join_broken_words
from voicehub_narrate.documents.structure.labels import caption_kind, ends_a_sentence, label_of

_BULLET = re.compile(r"^[•◦▪■●]\s*")
_CAPITAL = re.compile(r"[\"'“‘«]?[^\W\d_]")
#: The rest of a drop capital's word. A large Q beside "Why?" is no such capital.
_REST = re.compile(r"(?![A-Z][a-z])[^\W\d_]+")
_LONGEST_HEADING = 200
#: The most drop capitals that are looked for on a page.
_INITIALS = 30


def paragraphs(lines: list[Line], body: Type) -> list[Block]:
    """A paragraph runs on over footnotes, figures and tables, which follow it."""
    pages = (list(page) for _, page in groupby(lines, lambda line: line.page))
    lines = [line for page in pages for line in _with_initials(page)]
    groups: list[list[Line]] = []
    order = {line: index for index, line in enumerate(lines)}
    _mark_asides([line for line in lines if not (line.note or line.is_aside)], body)
    flows = defaultdict(list)
    for line in lines:
        flows[line.note, line.is_aside, line.kind].append(line)
    for flow in flows.values():
        for index, line in enumerate(flow):
            is_parted = bool(index) and order[line] > order[flow[index - 1]] + 1
            is_new = line.is_aside and (is_parted or caption_kind(line.text))
            if not index or is_new or _opens(flow, index, body, is_parted and not line.note):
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
            block.kinds = frozenset([first.kind] if first.kind else [])
            blocks.append(block)
    join_broken_words(blocks)  # the typesetter broke them, so even raw text has them whole
    return blocks


def _mark_asides(lines: list[Line], body: Type) -> None:
    """Other type that stands in a sentence where a column ends, such as a note with no mark."""
    is_other = (x.turn or body.is_small(x) or body.is_large(x) for x in lines)
    usual = [at for at, other in enumerate(is_other) if not other]
    for index, (start, end) in enumerate(pairwise(usual)):
        above, line, between = lines[start], lines[end], lines[start + 1 : end]
        if not between or ends_a_sentence(above.text) or above.titles:
            continue
        is_next = line.page == above.page + 1 or line.is_right_of(above)
        has_heading = any(
            x.titles or x.entries or (body.is_large(x) and not x.turn) for x in between
        )
        column = [lines[at] for at in usual[max(index - 8, 0) : index]]
        is_full = column and not _would_fit(line, above, column)
        if is_next and is_full and not has_heading:
            for one in between:
                one.is_aside = True


def _would_fit(line: Line, above: Line, near: list[Line]) -> bool:
    """Whether its first word would have fitted on the line above, which then ends a paragraph."""
    rights = (one.right for one in near if one.page == above.page and one.left < above.right)
    return above.right + 0.6 * line.size * (len(line.text.split()[0]) + 2) < max(rights, default=0)


def _opens(lines: list[Line], index: int, body: Type, is_parted: bool) -> bool:
    """Whether this line opens a paragraph. A figure or a note may have parted it from the last."""
    above, line = lines[index - 1], lines[index]
    if line.entries or line.anchors or _BULLET.match(line.text) or above.titles != line.titles:
        return True
    if line.titles:
        return False
    is_cut = not ends_a_sentence(above.text)
    is_below = above.page == line.page and above.y > line.y and not (is_parted and is_cut)
    if body.is_large(above) or body.is_large(line):
        is_alike = abs(above.size - line.size) < 0.05 * line.size
        return not (is_alike and is_below and above.y - line.y < 1.8 * line.size)
    if is_cut and line.text[0].islower():
        return is_below and above.y - line.y > 2 * body.leading * body.size
    if (is_below and body.is_apart(above, line)) or abs(above.size - line.size) > 0.15 * line.size:
        return True
    if _would_fit(line, above, lines[max(index - 8, 0) : index + 4]):
        return True
    column = (one for one in lines[max(index - 8, 0) : index + 8] if one.page == line.page)
    edge = min((one.left for one in column if one.right > line.left), default=line.left)
    return not is_cut and 0.6 * line.size < line.left - edge < 6 * line.size


def _levels(groups: list[list[Line]], body: Type) -> list[int]:
    """Headings are the outline's titles, and short text in a large size that comes again."""
    sizes = [
        round(group[0].size)
        if body.is_large(group[0])
        and not group[0].kind
        and sum(len(line.text) for line in group) <= _LONGEST_HEADING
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
