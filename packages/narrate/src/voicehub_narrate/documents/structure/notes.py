"""Puts footnotes and endnotes where a listener has asked for them."""

from collections import defaultdict
from typing import Literal

from voicehub_narrate.documents.blocks import Block, Manuscript
from voicehub_narrate.documents.omissions import NOTES, Omissions

Notes = Literal["inline", "end", "skip"]


def place_notes(document: Manuscript, where: Notes, omissions: Omissions) -> None:
    """Move each note to the end of the paragraph or chapter that cites it, or drop it.

    A note that nothing cites belongs to the paragraph before it.
    """
    body: list[Block] = []
    notes: defaultdict[int, list[Block]] = defaultdict(list)
    citing: dict[str, int] = {}
    owner = -1
    for block in document.blocks:
        if not block.note:
            owner = len(body)
            citing |= dict.fromkeys(block.cites, owner)
            body.append(block)
        elif where == "skip" or block.level:  # "Notes" would head nothing
            reason = NOTES if where == "skip" else "headings of notes"
            omissions.add(reason, block.text, block.place)
        else:
            owner = next((citing[name] for name in block.anchors if name in citing), owner)
            block.chapter = None
            notes[owner].append(block)
    document.blocks, waiting = [], notes[-1]
    for index, block in enumerate(body):
        if where == "inline" or (block.chapter and index):
            document.blocks += waiting
            waiting = []
        document.blocks.append(block)
        waiting += notes.get(index, ())
    document.blocks += waiting
