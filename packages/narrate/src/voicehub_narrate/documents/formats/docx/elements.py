"""Ways to look into Word's XML."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

_TEXTS = ("t", "delText")
_BREAKS = ("p", "br", "cr", "tab")


def value(element: Element | None, path: str, attribute: str = "val") -> str:
    found = None if element is None else element.find(path)
    return "" if found is None else found.get(attribute, "")


def number(text: str, default: int) -> int:
    return int(text) if re.fullmatch(r"-?[0-9]{1,9}", text) else default


def is_on(setting: Element | None) -> bool:
    return setting is not None and setting.get("val") not in ("0", "false", "off")


def outermost(root: Element, *tags: str) -> Iterator[Element]:
    for child in root:
        if child.tag in tags:
            yield child
        else:
            yield from outermost(child, *tags)


def all_text(element: Element) -> str:
    """With no rule about what is shown."""
    parts = (one for one in element.iter() if one.tag in _TEXTS or one.tag in _BREAKS)
    return "".join(" " if one.tag in _BREAKS else one.text or "" for one in parts)


def holds(element: Element, *tags: str) -> bool:
    return any(next(element.iter(tag), None) is not None for tag in tags)
