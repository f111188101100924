"""Chooses the blocks at which chapters start, and their titles."""

from collections import Counter
from dataclasses import dataclass, field

import regex

from voicehub import InvalidInputError
from voicehub_narrate.documents.blocks import Block, Manuscript
from voicehub_narrate.documents.omissions import count_words
from voicehub_narrate.documents.structure.labels import is_title, label_of

#: With fewer words of its own, a part is not worth a chapter: it opens its first one.
_PART_WORDS = 30
_MAX_DEPTH = 20


@dataclass(eq=False)
class _Section:
    """A heading, or an entry of the contents."""

    level: int
    title: str
    block: Block
    parent: "_Section | None" = None
    children: list["_Section"] = field(default_factory=list)
    #: Up to the next section, and without headings.
    words: int = 0
    #: With those of the sections within it.
    all_words: int = 0


def hand_on_entries(document: Manuscript) -> None:
    """An entry that leads to a note, or to what is left out, passes to a heading right after it."""
    entries: tuple[tuple[int, str], ...] = ()
    for block in document.blocks:
        if block.matter or block.note:
            entries, block.entries = block.entries or entries, ()
            continue
        if entries and block.level and not block.entries:
            *parts, (depth, title) = entries
            is_its_own = block.text.casefold() in title.casefold()
            block.entries = (*parts, (depth, title if is_its_own else block.text))
        entries = ()


def start_at_level(document: Manuscript, level: int | None, every_entry: bool) -> None:
    """Start chapters at the file's own contents, or else at headings, down to `level`.

    Without a level it is the one that divides the text, or all of the contents with `every_entry`.
    """
    has_entries = any(block.entries for block in document.blocks)
    sections = _sections(document.blocks, has_entries)
    counts = Counter(section.level for section in sections)
    if level is not None and level < min(counts, default=level + 1):
        found = f"Its levels are {', '.join(map(str, sorted(counts)))}" if counts else "It has none"
        raise InvalidInputError(f"The text has no heading of level {level} or above. {found}.")
    if not sections:
        return
    first = sections[0]
    if not has_entries and counts[first.level] == 1 and first.level == min(counts):
        label = label_of(first.title)
        if not (label and label.kind):
            document.title = document.title or first.title
    depth = level or (max(counts) if has_entries and every_entry else _depth(sections))
    chosen = [section for section in sections if section.level <= depth]
    if not has_entries:
        chosen = _without_bylines(chosen)
    parts = _parts(chosen, document.title)
    opening: Block | None = None
    for section in chosen:
        opening = opening or section.block
        if section in parts and section.words < _PART_WORDS:
            continue
        titles, part = [section.title], section.parent
        while part:
            titles += [part.title] if part in parts else []
            part = part.parent
        opening.chapter, opening = " – ".join(reversed(titles)), None


def _sections(blocks: list[Block], has_entries: bool) -> list[_Section]:
    sections: list[_Section] = []
    path: list[_Section] = []
    for index, block in enumerate(blocks):
        starts = block.entries
        if block.level and not has_entries and not block.note:
            starts = ((block.level, _title(block, blocks[index + 1 : index + 3])),)
        for level, title in starts:
            path = [above for above in path[:_MAX_DEPTH] if above.level < level]
            section = _Section(level, " ".join(title.split()), block, path[-1] if path else None)
            if section.parent:
                section.parent.children.append(section)
            sections.append(section)
            path.append(section)
        if path and not block.level:
            words = count_words(block.text)
            path[-1].words += words
            for section in path:
                section.all_words += words
    return sections


def _title(heading: Block, after: list[Block]) -> str:
    """A bare "Chapter 3" takes its title from the next block, if that is one."""
    label = label_of(heading.text)
    if label and not label.title and len(after) == 2 and not 0 < after[0].level <= heading.level:
        text = after[0].text
        is_prose = not text[:1].isalpha() or (text[-1] in '.!?”"' and not text.isupper())
        if len(text) > 2 and is_title(text) and not is_prose and not label_of(text):
            return f"{heading.text} {text}"
    return heading.text


def _depth(sections: list[_Section]) -> int:
    """The highest level that repeats, unless it is of parts, or leaves the text in one lump."""
    counts = Counter(section.level for section in sections)
    levels = sorted(level for level in counts if counts[level] > 1) or [max(counts)]
    total = sum(section.words for section in sections)
    for level in levels[:-1]:
        these = [section for section in sections if section.level == level]
        parents = [section for section in these if section.children]
        are_parts = sum(
            _kind(section) == "part"
            or (not _kind(section) and _kind(section.children[-1]) == "chapter")
            for section in parents
        )
        largest = max(these, key=lambda section: section.all_words)
        is_lump = largest.all_words - largest.words > 0.8 * total and len(largest.children) > 2
        is_empty = sum(section.all_words for section in these) < 0.2 * total
        if not (2 * are_parts > len(parents) or is_lump or is_empty):
            return level
    return levels[-1]


def _kind(section: _Section) -> str:
    return label.kind if (label := label_of(section.title)) else ""


def _parts(chosen: list[_Section], book: str) -> set[_Section]:
    """The sections whose titles go before their chapters'. One that wraps the book is no part."""
    sizes = Counter(section.parent for section in chosen)
    parents = [section for section in chosen if sizes[section]]
    rivals = Counter(section.level for section in parents)
    return {
        section
        for section in parents
        if section.title.casefold() != book.casefold()
        and (
            _kind(section)
            or rivals[section.level] > 1
            or section.all_words < 0.8 * sum(other.words for other in chosen)
        )
    }


def _without_bylines(chosen: list[_Section]) -> list[_Section]:
    """A title page sets "by" and the author's name as headings, with next to no text below."""
    counts = Counter(section.level for section in chosen)
    kept: list[_Section] = []
    before = ""
    for index, section in enumerate(chosen):
        if section.words >= _PART_WORDS or label_of(section.title):
            return kept + chosen[index:]
        is_byline = section.title.lower().split()[:1] == ["by"] or before.lower() == "by"
        is_subtitle = section.parent and counts[section.level] == 1 and not section.words
        if not (is_byline or is_subtitle):
            kept.append(section)
        before = section.title
    return kept


def start_at_pattern(document: Manuscript, pattern: str) -> None:
    """Start a chapter at each heading or line that opens with a match."""
    try:
        match = regex.compile(pattern).match
        blocks = []
        for block in document.blocks:
            lines = [" ".join(block.text.split())] if block.level else block.text.split("\n")
            starts = {at for at, line in enumerate(lines) if match(line.strip(), timeout=1)}
            cuts = () if block.level else {*starts, *(at + 1 for at in starts)}
            for first, part in block.cut(cuts) if starts else [(-1, block)]:
                if first in starts:
                    part.chapter = " ".join(part.text.split())[:120]
                    part.level = part.level or int(len(part.text) <= 120)
                blocks.append(part)
    except (regex.error, TimeoutError) as error:
        raise InvalidInputError(f"Cannot use the chapter pattern {pattern!r}: {error}.") from None
    if not any(block.chapter for block in blocks):
        raise InvalidInputError(f"No line starts with the chapter pattern {pattern!r}.")
    document.blocks = blocks
