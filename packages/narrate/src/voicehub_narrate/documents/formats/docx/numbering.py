"""The labels of lists, such as "(b)" or "Chapter IV", which Word counts and does not store."""

import re
from collections import defaultdict
from typing import NamedTuple
from xml.etree.ElementTree import Element

from voicehub_narrate.documents.formats.docx.elements import is_on, number, value
from voicehub_narrate.documents.formats.docx.styles import Styles
from voicehub_narrate.documents.formats.docx.symbols import BOXES, decode
from voicehub_narrate.documents.numerals import label

_DEPTHS = range(9)
_LONGEST = 255  # as in Word


class _Level(NamedTuple):
    form: str
    #: With "%1" for the count at the first level.
    text: str
    start: int
    #: An item at one of this many first levels starts the count again.
    restarted_by: int
    #: Whether the counts of the levels above are shown in digits.
    is_legal: bool
    style: str


class _List(NamedTuple):
    #: The lists of one definition share their counts.
    definition: str
    levels: dict[int, _Level]
    #: Where counts start again, at this list's first item of that level.
    starts: dict[int, int]


class Numbering:
    def __init__(self, root: Element, styles: Styles) -> None:
        self._styles = styles
        self._counts: defaultdict[str, dict[int, int]] = defaultdict(dict)
        definitions = {one.get("abstractNumId", ""): one for one in root.findall("abstractNum")}
        levels = {name: _levels(one.findall("lvl")) for name, one in definitions.items()}
        owners = {value(one, "styleLink"): name for name, one in definitions.items()}
        borrowed = {
            name: owners.get(style, name)
            for name, one in definitions.items()
            if (style := value(one, "numStyleLink"))
        }
        self._lists: dict[str, _List] = {}
        for one in root.findall("num"):
            name = value(one, "abstractNumId")
            name = borrowed.get(name, name)
            starts = {
                number(override.get("ilvl", ""), 0): number(value(override, "startOverride"), 1)
                for override in one.iterfind("lvlOverride[startOverride]")
            }
            own = levels.get(name, {}) | _levels(one.findall("lvlOverride/lvl"))
            self._lists[one.get("numId", "")] = _List(name, own, starts)

    def next(self, settings: Element | None, style: str) -> str:
        """Count a paragraph that has these settings, and give its label if it has one."""
        own = None if settings is None else settings.find("numPr")
        name = value(own, "numId") or value(self._styles.setting(style, "pPr/numPr/numId"), ".")
        if (found := self._lists.get(name)) is None:
            return ""
        stated = value(own, "ilvl") or value(self._styles.setting(style, "pPr/numPr/ilvl"), ".")
        styled = (at for at, level in found.levels.items() if style and level.style == style)
        depth = number(stated, next(styled, 0))
        if (level := found.levels.get(depth)) is None:
            return ""
        counts = self._counts[found.definition]
        counts[depth] = found.starts.pop(depth, counts.get(depth, level.start - 1) + 1)
        for at, other in found.levels.items():
            if at < depth:
                counts.setdefault(at, other.start)
            elif at > depth and depth < other.restarted_by:
                counts.pop(at, None)
        if level.form == "bullet":
            is_word = sum(map(str.isalnum, level.text)) > 1
            return level.text if is_word else BOXES.get(level.text, "")

        def count(mark: re.Match[str]) -> str:
            shown = found.levels.get(at := int(mark[1]) - 1, level)
            return _written(counts.get(at, 1), "decimal" if level.is_legal else shown.form)

        text = re.sub(r"%(\d)", count, level.text, count=len(_DEPTHS))
        return text if any(map(str.isalnum, text)) else ""


def _levels(elements: list[Element]) -> dict[int, _Level]:
    return {
        depth: _Level(
            value(one, ".//numFmt"),
            decode(value(one, "lvlText")[:_LONGEST], _bullets_font(one)),
            number(value(one, "start"), 1),
            number(value(one, "lvlRestart"), depth),
            is_on(one.find("isLgl")),
            value(one, "pStyle"),
        )
        for one in elements
        if (depth := number(one.get("ilvl", ""), 0)) in _DEPTHS
    }


def _bullets_font(level: Element) -> str:
    return value(level, "rPr/rFonts", "ascii") if value(level, "numFmt") == "bullet" else ""


def _written(count: int, form: str) -> str:
    if form == "none":
        return ""
    if form in ("lowerLetter", "upperLetter") and 0 < count <= 780:
        times, letter = divmod(count - 1, 26)  # after "z" come "aa" and "bb"
        return label(letter + 1, "a" if form == "lowerLetter" else "A") * (times + 1)
    return label(count, {"lowerRoman": "i", "upperRoman": "I"}.get(form, "1"))
