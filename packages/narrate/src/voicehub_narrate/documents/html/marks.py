"""The marks that lead to notes. A mark and its note are both left out, or neither is."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from turbohtml import Element

from voicehub_narrate.documents.blocks import Block
from voicehub_narrate.documents.html.roles import NOTES, classes, roles
from voicehub_narrate.documents.html.tree import attribute
from voicehub_narrate.documents.omissions import NOTE_MARKS, Omissions

#: Holds a mark's place until every page is read, since its note may be on any of them.
HELD = re.compile("\ufdd1[0-9]+\ufdd2")
_ROLES = {"noteref", "backlink"}
_CLASSES = {"footnote-ref", "footnote-backref", "footnote-back", "fnanchor"}
#: More characters than this are words, whatever their element claims.
_LONGEST = 16
_NUMBER = re.compile(r"[\d⁰¹²³⁴-⁹]{1,3}")
_BRACKETED = re.compile(r"\[(?:[\d⁰¹²³⁴-⁹]{1,4}|[A-Za-z]|[ivx]{2,4})\]")
_RAISED = re.compile(r"[\[(]?[⁰¹²³⁴-⁹*†‡↩\ufe0e]+[\])]?")
# A number that touches the end of a clause is no power, but it is in "ft.²".
_CLAUSE_END = re.compile(
    r"(?:[^\W\d]|\d{4}|[)\]])(?<!\b[pm])(?<!\b(?:pp|no|ch|eq|ft|in|cm|mm|km|yd|mi))"
    r"(?<!\b(?:fig|vol|sec|art))[.,;:!?”’\"»]{1,3}$",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class _Mark:
    text: str
    target: str
    #: Whether its markup says that it is one.
    is_declared: bool
    #: Whether it opens its paragraph or leads back to the text, as a note's own label does.
    is_label: bool


def follows_a_clause(text: str, before: str) -> bool:
    """Whether `text` is a small number that touches the end of a clause."""
    return bool(_NUMBER.fullmatch(text) and _CLAUSE_END.search(before))


def as_number(text: str) -> str:
    """A mark that is spoken is a number of its own, and no power."""
    return f" {unicodedata.normalize('NFKC', text)}"


class Marks:
    """Those of one book."""

    def __init__(self, omissions: Omissions) -> None:
        self._omissions = omissions
        self._marks: dict[str, _Mark] = {}
        self._targets: set[str] = set()
        #: For an anchor on an element with a few paragraphs, those.
        self.extents: dict[str, list[Block]] = {}

    def hold(self, element: Element, text: str, before: str, target: str) -> str | None:
        """What stands in for the element if it may be a mark. It follows the text `before`."""
        is_declared = bool(roles(element) & _ROLES or classes(element) & _CLASSES)
        is_cited = _BRACKETED.fullmatch(text) and not re.search(r"\w\s+$", before)
        is_likely = is_cited or _RAISED.fullmatch(text) or follows_a_clause(text, before)
        is_linked = "#" in attribute(element, "href")
        if not 0 < len(text) <= _LONGEST or not (is_declared or (is_linked and is_likely)):
            return None
        is_label = not before.strip() or "↩" in text or "backlink" in roles(element)
        held = f"\ufdd1{len(self._marks)}\ufdd2"
        self._marks[held] = _Mark(text, target, is_declared, is_label)
        self._targets.add("" if is_label else target)
        return held

    def lead_to(self, element: Element, page: str) -> bool:
        """Whether its class says that it holds notes, and a mark leads into it.

        The class alone is also put on small print that nothing cites.
        """
        if not classes(element) & (NOTES | {"references"}):
            return False
        inner = (element, *element.select("[id], [name]"))
        names = (attribute(one, key) for one in inner for key in ("id", "name"))
        return any(name and f"{page}#{name}" in self._targets for name in names)

    def settle(self, blocks: Sequence[Block]) -> None:
        """Find the notes, and then drop each mark whose note is not read as part of the text."""
        places = {name: at for at in reversed(range(len(blocks))) for name in blocks[at].anchors}
        marked = [
            (at, mark)
            for at, block in enumerate(blocks)
            for mark in map(self._marks.get, HELD.findall(block.text))
            if mark and not mark.is_label
        ]
        for at, mark in marked:
            if (target := places.get(mark.target, -1)) > at and self._is_note(blocks[target], mark):
                for block in self.extents.get(mark.target, [blocks[target]]):
                    block.note = True
        for at, mark in marked:
            blocks[at].cites += (mark.target,)
        for at in range(len(blocks)):
            self._settle(blocks, at, places)

    def _is_note(self, block: Block, mark: _Mark) -> bool:
        """With no markup to say so, a note opens with its mark."""
        opening = HELD.sub(lambda held: f"{self._text(held[0])} ", block.text[:40], count=1)
        label, own = (re.search(r"\w+|[*†‡]+", as_number(text)) for text in (mark.text, opening))
        is_labelled = bool(label and own and label[0] == own[0])
        return not block.level and (mark.is_declared or is_labelled)

    def _text(self, held: str) -> str:
        return self._marks[held].text if held in self._marks else ""

    def _settle(self, blocks: Sequence[Block], at: int, places: dict[str, int]) -> None:
        block = blocks[at]

        def said(held: re.Match[str]) -> str:
            if (mark := self._marks.get(held[0])) is None:
                return held[0]
            target = places.get(mark.target, at)
            if mark.is_label and not mark.is_declared:
                is_spoken = not block.note and "↩" not in mark.text
            else:
                is_spoken = target > at and not blocks[target].note
            if is_spoken or (self._omissions.keep_all and not mark.is_declared):
                return as_number(mark.text) + (" " if mark.is_label else "")
            self._omissions.add(NOTE_MARKS, mark.text, block.place)
            return ""

        block.text = HELD.sub(said, block.text).strip()
