"""Leaves out the kinds of text that a listener has asked to do without."""

from collections.abc import Iterable

from voicehub import InvalidInputError
from voicehub_narrate.documents.blocks import Block, Manuscript
from voicehub_narrate.documents.omissions import Omissions, count_words
from voicehub_narrate.documents.structure.labels import caption_kind
from voicehub_narrate.documents.structure.references import Citations, mark_references
from voicehub_text.internal import rewrite

KINDS = ("code", "tables", "figures", "citations", "references")
_LONGEST_CAPTION = 150


def kinds_to_skip(wanted: str | Iterable[str]) -> frozenset[str]:
    """From a list, or from a string such as "code,tables"."""
    names = wanted.split(",") if isinstance(wanted, str) else wanted
    kinds = frozenset(str(name).strip().lower() for name in names) - {""}
    if unknown := sorted(kinds.difference(KINDS)):
        raise InvalidInputError(f"Cannot skip {unknown[0]!r}. Use any of {', '.join(KINDS)}.")
    return kinds


def mark_captions(blocks: Iterable[Block]) -> None:
    """Paragraphs that open as "Figure 3: ..." does."""
    for block in blocks:
        kind = "" if block.level else caption_kind(block.text)
        if kind and count_words(block.text) <= _LONGEST_CAPTION:
            block.kinds |= {kind}


def skip(document: Manuscript, omissions: Omissions) -> None:
    """A chapter that opened with what is skipped starts at its next block."""
    mark_references(document.blocks)
    citations = Citations(document.blocks) if "citations" in omissions.skip else None
    kept: list[Block] = []
    entries: tuple[tuple[int, str], ...] = ()
    for block in document.blocks:
        if kinds := block.kinds & omissions.skip:
            omissions.add(min(kinds), block.text, block.place)
            entries = entries if "references" in kinds else block.entries or entries
            continue
        if entries:
            depth = block.entries[0][0] if block.entries else entries[-1][0] + 1
            block.entries = (*(entry for entry in entries if entry[0] < depth), *block.entries)
        if citations and "references" not in block.kinds:
            cuts = [(start, end, "") for start, end in citations.spans(block.text)]
            for start, end, _ in cuts:
                omissions.add("citations", block.text[start:end], block.place)
            block.text = rewrite(block.text, cuts)
        kept.append(block)
        entries = ()
    document.blocks = kept
