"""The words of pictures and SmartArt."""

import re
from collections import defaultdict
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from voicehub_narrate.documents.formats.docx.elements import number, value
from voicehub_narrate.documents.spelling import initial, with_initial

#: From two lines of type to two and a half inches, in the units of a drawing.
_INITIALS_HEIGHTS = range(300_000, 2_300_000)
_OBJECT_WITH_TEXT = re.compile(
    r"equation|mathtype|excel|word\.(?:document|open)|powerpoint|opendocument|office\.|forms\.",
    re.IGNORECASE,
)


def letter_of(picture: Element) -> str:
    """The letter that a picture's alt text says it is: "S", or "Drop cap S"."""
    described = [value(picture, "*/docPr", name) for name in ("descr", "title")]
    described.append(value(picture, "shape", "alt"))
    return next(filter(None, (initial(text.strip()) for text in described)), "")


def joined(letter: str, text: str) -> str:
    rest = text.lstrip("\"'“‘«„¿¡")
    is_apart = rest[:1].isspace() or rest[:2].istitle()
    return text.removesuffix(rest) + with_initial(letter, rest.lstrip(), is_apart)


def opens_a_word(picture: Element, text: str) -> bool:
    """Whether it has an initial's size, and prose goes on from it with no space or capital."""
    is_prose = text[:1].islower() and len(text.split(maxsplit=4)) > 3
    return is_prose and number(value(picture, "inline/extent", "cy"), 0) in _INITIALS_HEIGHTS


def shows_text(embedded: Element) -> bool:
    """Whether another program's object is text, of which Word holds only a picture."""
    program = embedded.get("ProgID") or embedded.get("progId", "")
    aspect = embedded.get("DrawAspect") or embedded.get("drawAspect", "")
    return aspect.lower() != "icon" and bool(_OBJECT_WITH_TEXT.search(program))


def diagram_texts(data: Element) -> Iterator[Element]:
    """The shapes of SmartArt, each before those below it."""
    points = {point.get("modelId", ""): point for point in data.iter("pt")}
    below: defaultdict[str | None, list[str]] = defaultdict(list)
    links = (link for link in data.iter("cxn") if link.get("type", "parOf") == "parOf")
    for link in sorted(links, key=lambda link: number(link.get("srcOrd", ""), 0)):
        below[link.get("srcId")] += (link.get(end, "") for end in ("parTransId", "destId"))
    waiting = sorted(points, key=lambda name: points[name].get("type") != "doc")[::-1]
    while waiting:
        if (point := points.pop(name := waiting.pop(), None)) is not None:
            yield from point.findall("t")
            waiting += reversed(below[name])
