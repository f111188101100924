"""Which tables hold values, and the cells whose emptiness a listener has to hear."""

from xml.etree.ElementTree import Element

from voicehub_narrate.documents.blocks import Block
from voicehub_narrate.documents.formats.docx.elements import holds, number, outermost, value

_CONTENT = ("sym", "fldChar", "drawing", "pict", "object", "altChunk")


def has_columns(table: Element, blocks: list[Block]) -> bool:
    """Whether it holds values, and is not only there to lay out the page."""
    rows = list(outermost(table, "tr"))
    if len(rows) < 2 or any(block.level for block in blocks):
        return False
    return rows[0].find("trPr/tblHeader") is not None or len(list(outermost(rows[-1], "tc"))) > 2


def gaps(table: Element) -> set[Element]:
    """Each empty cell between two full ones, after which a value would seem to be a column early.

    A column that only parts two others has no heading, and a merged cell is not empty.
    """
    found: set[Element] = set()
    headed: set[int] | None = None
    for row in outermost(table, "tr"):
        column, cells = number(value(row, "trPr/gridBefore"), 0), {}
        for cell in outermost(row, "tc"):
            cells[column] = cell
            column += max(1, number(value(cell, "tcPr/gridSpan"), 1))
        full = {column for column, cell in cells.items() if _is_full(cell)}
        if headed is None or len(headed) < 2:  # a title may stand above the headings
            headed = full
        elif full:
            first, last = min(full), max(full)
            found |= {cells[at] for at in (cells.keys() - full) & headed if first < at < last}
    return {cell for cell in found if cell.find("tcPr/vMerge") is None}


def _is_full(cell: Element) -> bool:
    return any(map(str.strip, cell.itertext())) or holds(cell, *_CONTENT)
