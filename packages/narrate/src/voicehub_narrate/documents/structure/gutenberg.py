"""Project Gutenberg's header and licence, which wrap its books in every format."""

import re
from dataclasses import replace

from voicehub_narrate.documents import credits
from voicehub_narrate.documents.blocks import Block, Manuscript
from voicehub_narrate.documents.omissions import GUTENBERG

_START = re.compile(
    r"^[^\S\n]*+\*{3}\s*START\s+OF\s+(?:THE|THIS)\s+PROJECT\s+GUTENBERG(?:[^*]{0,300}\*{3}|.*)"
    r"|^\*END\b.{0,10}SMALL PRINT!.*(?:\n.{0,40}\*END\*$)?",
    re.IGNORECASE | re.MULTILINE,
)
_STARRED_END = re.compile(
    r"^[^\S\n]*+\*{3}\s*END\s+OF\s+(?:THE|THIS)\s+PROJECT\s+GUTENBERG", re.I | re.M
)
# Prose may hold these words too, so they count only in a book that has Gutenberg's header.
_END = re.compile(
    rf"{_STARRED_END.pattern}|(?:\A|(?<=\n\n))[^\S\n]*+(?-i:E)nd\s+of\s+(?:(?:the|this)\s+)?"
    r"Project\s+Gutenberg(?:['’]s|\s+E-?(?:book|text))",
    re.I | re.M,
)
_PRODUCED = re.compile(r"\s*(?:Produced|E-?text prepared) by\b(?:.|\n(?!\s*\n)){0,400}+$", re.M)
_FIELD = re.compile(r"^[^\S\n]*+([A-Z][A-Za-z ]{3,20})\s?:[^\S\n]*(.+(?:\n[^:\n*]+$)?)", re.M)


def read_header(document: Manuscript, overrule: bool) -> None:
    """Take the credits from the header. A PDF's own name whoever made the file."""
    if (start := _find(_START, document.blocks[:200])) is None:
        return
    index, found = start
    texts = [block.text for block in document.blocks[:index]] + [found.string[: found.start()]]
    fields = {name.lower(): text for name, text in _FIELD.findall("\n\n".join(texts))}
    dates = (fields.get(name, "") for name in ("original publication", "release date"))
    for name, value in {
        "title": fields.get("title", ""),
        "author": credits.names(fields.get("author", fields.get("authors", "")).split("\n")),
        "date": credits.date(" ".join(dates)),
        "language": credits.language(fields.get("language", "").partition("\n")[0]),
    }.items():
        if value and (overrule or not getattr(document, name)):
            setattr(document, name, value)


def mark_wrapper(document: Manuscript) -> None:
    """Mark what is outside the START and END lines. A file may hold several books."""
    blocks: list[Block] = []
    outside = _find(_START, document.blocks[:200]) is not None
    if not outside and _find(_STARRED_END, document.blocks) is None:
        return
    is_first = False
    for block in document.blocks:
        text, start = block.text, 0
        while start < len(text):
            found = (_START if outside else _END).search(text, start)
            end = len(text) if not found else found.end() if outside else found.start()
            credit = _PRODUCED.match(text, start, end) if is_first and not outside else None
            if credit:
                found, end = None, credit.end()
            part = replace(block, text=text[start:end].strip())
            part.entries = () if start else block.entries
            if part.text:
                part.matter = GUTENBERG if outside or credit else part.matter
                blocks.append(part)
                is_first = outside
            start, outside = end, outside != bool(found)
    document.blocks = blocks


def _find(pattern: re.Pattern[str], blocks: list[Block]) -> tuple[int, re.Match[str]] | None:
    matches = enumerate("*" in block.text and pattern.search(block.text) for block in blocks)
    return next(((index, found) for index, found in matches if found), None)
