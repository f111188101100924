"""How a paragraph or a run is set: by its own settings, or by its styles."""

import re
from functools import cache
from typing import NamedTuple
from xml.etree.ElementTree import Element

from voicehub_narrate.documents.omissions import CONTENTS, HIDDEN, INDEX, STRUCK

_MAX_ANCESTORS = 20
_HEADING = re.compile(r"heading ?([1-6])")
# Word's own styles, whose names are stored in English.
_MATTER = {r"toc (\d|heading)|table of figures": CONTENTS, r"index (\d|heading)": INDEX}


def value(element: Element | None, path: str, attribute: str = "val") -> str:
    found = None if element is None else element.find(path)
    return "" if found is None else found.get(attribute, "")


def number(text: str, default: int) -> int:
    return int(text) if re.fullmatch(r"-?[0-9]{1,9}", text) else default


def is_on(setting: Element | None) -> bool:
    return setting is not None and setting.get("val") not in ("0", "false", "off")


class Look(NamedTuple):
    """Of a run."""

    #: Why it is not spoken, if it is not.
    unspoken: str = ""
    font: str = ""
    #: "superscript" or "subscript".
    height: str = ""


class Role(NamedTuple):
    """Of a paragraph."""

    level: int
    matter: str
    is_title: bool


class Styles:
    def __init__(self, root: Element) -> None:
        self.language = value(root, "docDefaults/rPrDefault/rPr/lang")
        self._styles = {style.get("styleId", ""): style for style in root.findall("style")}
        self.setting, self.role = cache(self._setting), cache(self._role)
        self._look, self._own = cache(self._look_of), cache(self._own_setting)

    def look(self, settings: Element | None, paragraph_style: str) -> Look:
        """`settings` are the run's own."""
        if settings is None:
            return self._look(paragraph_style, "", None, None, None, None)
        hidden, height = settings.find("vanish"), settings.find("vertAlign")
        strikes = [is_on(one) for one in settings if one.tag in ("strike", "dstrike")]
        return self._look(
            paragraph_style,
            value(settings, "rStyle"),
            None if hidden is None else is_on(hidden),
            any(strikes) if strikes else None,
            _font(settings.find("rFonts")),
            None if height is None else height.get("val"),
        )

    def _look_of(
        self,
        paragraph_style: str,
        style: str,
        is_hidden: bool | None,
        is_struck: bool | None,
        font: str | None,
        height: str | None,
    ) -> Look:
        def toggled(name: str) -> bool:
            """What both styles turn on is off."""
            path = f"rPr/{name}"
            return is_on(self.setting(style, path)) != is_on(self.setting(paragraph_style, path))

        if is_hidden is None:
            is_hidden = toggled("vanish")
        if is_struck is None:
            is_struck = toggled("strike") or toggled("dstrike")
        for name in (style, paragraph_style):
            font = font or _font(self.setting(name, "rPr/rFonts"))
        return Look(
            HIDDEN if is_hidden else STRUCK if is_struck else "",
            font or "",
            height or value(self.setting(style, "rPr/vertAlign"), "."),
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
        return Role(0 if matter or is_title else level, matter, is_title)


def _font(fonts: Element | None) -> str | None:
    return None if fonts is None else fonts.get("asciiTheme") or fonts.get("ascii")
