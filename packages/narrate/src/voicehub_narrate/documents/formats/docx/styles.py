"""How a paragraph or a run is set: by its own settings, or by its styles."""

import re
from functools import cache
from typing import NamedTuple
from xml.etree.ElementTree import Element

from voicehub_narrate.documents.formats.docx.elements import is_on, number, value
from voicehub_narrate.documents.omissions import CONTENTS, HIDDEN, INDEX, STRUCK

_MAX_ANCESTORS = 20
_HEADING = re.compile(r"heading ?([1-6])")
# Word's own styles, whose names are stored in English.
_MATTER = {r"toc (\d|heading)|table of figures": CONTENTS, r"index (\d|heading)": INDEX}
_KINDS = {
    "(source )?code( block)?|html preformatted": "code",
    "(endnote )?bibliography": "references",
}


class Look(NamedTuple):
    """Of a run."""

    is_hidden: bool = False
    is_struck: bool = False
    font: str = ""
    #: "superscript" or "subscript".
    height: str = ""

    @property
    def unspoken(self) -> str:
        """Why it is not spoken, if it is not."""
        return HIDDEN if self.is_hidden else STRUCK if self.is_struck else ""


class Role(NamedTuple):
    """Of a paragraph."""

    level: int
    matter: str
    is_title: bool
    kinds: frozenset[str]


class Styles:
    def __init__(self, root: Element) -> None:
        self.language = value(root, "docDefaults/rPrDefault/rPr/lang")
        self._styles = {style.get("styleId", ""): style for style in root.findall("style")}
        self.setting, self.role = cache(self._setting), cache(self._role)
        self._look, self._own = cache(self._look_of), cache(self._own_setting)

    def look(self, settings: Element | None, paragraph_style: str) -> Look:
        """`settings` are the run's own."""
        styled = self._look(paragraph_style, value(settings, "rStyle"))
        if settings is None:
            return styled
        hidden = settings.find("vanish")
        strikes = [is_on(one) for one in settings if one.tag in ("strike", "dstrike")]
        return Look(
            styled.is_hidden if hidden is None else is_on(hidden),
            any(strikes) if strikes else styled.is_struck,
            _font(settings, "rFonts") or styled.font,
            value(settings, "vertAlign") or styled.height,
        )

    def _look_of(self, paragraph_style: str, style: str) -> Look:
        def both(name: str) -> list[Element | None]:
            return [self.setting(one, f"rPr/{name}") for one in (style, paragraph_style)]

        def toggled(name: str) -> bool:
            """What both styles turn on is off."""
            return sum(map(is_on, both(name))) == 1

        own, outer = (_font(fonts, ".") for fonts in both("rFonts"))
        height = value(self.setting(style, "rPr/vertAlign"), ".")
        return Look(
            toggled("vanish"), toggled("strike") or toggled("dstrike"), own or outer, height
        )

    def _setting(self, name: str, path: str) -> Element | None:
        """A style's own, or that of the style on which it is based."""
        for _ in range(_MAX_ANCESTORS):
            if (found := self._own(name, path)) is not None:
                return found
            if not (name := value(self._own(name, "basedOn"), ".")):
                break
        return None

    def _own_setting(self, name: str, path: str) -> Element | None:
        return self._styles[name].find(path) if name in self._styles else None

    def _role(self, style: str) -> Role:
        name = value(self._styles.get(style), "name").lower()
        matter = next((what for names, what in _MATTER.items() if re.fullmatch(names, name)), "")
        level = number(value(self.setting(style, "pPr/outlineLvl"), "."), 9) + 1
        if not 1 <= level <= 6:
            named = _HEADING.fullmatch(name) or _HEADING.fullmatch(style.lower())
            level = int(named[1]) if named else int("heading" in (name, style.lower()))
        is_title = name == "title"
        kinds = frozenset(kind for names, kind in _KINDS.items() if re.fullmatch(names, name))
        return Role(0 if matter or is_title else level, matter, is_title, kinds)


def _font(element: Element | None, path: str) -> str:
    return value(element, path, "asciiTheme") or value(element, path, "ascii")
