"""A document's own text, taken with no rule about what is shown."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

_TEXTS = ("t", "delText")
_BREAKS = ("p", "br", "cr", "tab")


def outermost(root: Element, *tags: str) -> Iterator[Element]:
    for child in root:
        if child.tag in tags:
            yield child
        else:
            yield from outermost(child, *tags)


def all_text(element: Element) -> str:
    parts = (
        one.text or "" if one.tag in _TEXTS else " " * (one.tag in _BREAKS)
        for one in element.iter()
    )
    return "".join(parts)


def holds(element: Element, *tags: str) -> bool:
    return any(next(element.iter(tag), None) is not None for tag in tags)
