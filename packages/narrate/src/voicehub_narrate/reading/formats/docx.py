"""Word's DOCX, which mammoth turns into HTML.

mammoth leaves out equations, reads hidden text and knows no list's labels, so it is given a copy
in which those are settled. The copy holds only text, and is within the limits.
"""

import re
import warnings
import zipfile
from collections import defaultdict
from contextlib import suppress
from functools import cache
from io import BytesIO
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

import mammoth  # type: ignore[import-untyped]

from voicehub import InvalidInputError, VoiceHubWarning
from voicehub_narrate.reading import credits
from voicehub_narrate.reading.blocks import Document
from voicehub_narrate.reading.files import MIB
from voicehub_narrate.reading.formats.archive import Archive, UnreadableError, opened
from voicehub_narrate.reading.html.lists import label
from voicehub_narrate.reading.html.text import PageReader
from voicehub_narrate.reading.html.tree import OPENING, parse
from voicehub_narrate.reading.omissions import Omissions

#: Of its XML, unpacked. Word spends about 10 kB on a page.
MAX_UNPACKED = 32 * MIB
#: Without formatting. mammoth holds about a kilobyte for each.
MAX_ELEMENTS = 600_000
_MEANINGFUL = ("}pStyle", "}vertAlign", "}rPr", "}del")
_TEXTS = ("word/document.xml", "word/footnotes.xml", "word/endnotes.xml")

_KINDS = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}
_STYLE_MAP = """
p[style-name^='toc '] => p[role='doc-toc']:fresh
p[style-name='Title'] => p.title:fresh
"""


def read_docx(path: Path, omissions: Omissions) -> Document:
    with opened(path, "a DOCX", MAX_UNPACKED) as archive:
        styles = _Styles(_optional(archive, "word/styles.xml"))
        document = _credits(_optional(archive, "docProps/core.xml"), styles)
        try:
            result = mammoth.convert_to_html(
                _settled(archive, styles, omissions),
                style_map=f"{_STYLE_MAP}\n{styles.headings()}",
                include_embedded_style_map=False,
            )
        except InvalidInputError:
            raise
        except (ValueError, LookupError, AttributeError, TypeError, OSError, RecursionError) as why:
            raise archive.error(f"it is damaged, or is nested too deep ({why!r})") from None
    html = re.sub(r'<li (?=id="(?:foot|end)note-)', '<li role="doc-footnote" ', result.value)
    html = re.sub(r'<a href="#(?:foot|end)note-ref-\d+">↑</a>', "", html)
    root = parse(html.replace("&lt;", OPENING), str(path))
    if not document.title and (title := root.select_one("p.title")) is not None:
        document.title = title.text.replace(OPENING, "<")
    document.blocks = PageReader(str(path), omissions, document.language).read(root)
    return document


def _optional(archive: Archive, member: str) -> Element:
    with suppress(UnreadableError):
        return archive.xml(member)
    return Element("missing")


@cache
def _in_any_namespace(path: str) -> str:
    return re.sub(r"\b(?=\w)", "{*}", path)


def _value(element: Element | None, path: str = ".", name: str = "val") -> str:
    """An attribute of the element at `path`, in any namespace: DOCX has two sets of them."""
    found = None if element is None else element.find(_in_any_namespace(path))
    attributes = {} if found is None else found.attrib
    return next((value for key, value in attributes.items() if key.endswith(f"}}{name}")), "")


class _Styles:
    def __init__(self, root: Element) -> None:
        self.root = root
        self._styles = {_value(one, name="styleId"): one for one in root.iterfind("{*}style")}

    def value(self, style: str, path: str) -> str:
        """A style's own setting, or that of the style on which it is based."""
        for _ in range(10):
            if style not in self._styles or (found := _value(self._styles[style], path)):
                return found if style in self._styles else ""
            style = _value(self._styles[style], "basedOn")
        return ""

    def headings(self) -> str:
        """For mammoth, which knows only Word's own styles of heading."""
        levels = {name: self.value(name, "pPr/outlineLvl") for name in self._styles}
        return "\n".join(
            f"p.{name} => h{int(level) + 1}:fresh"
            for name, level in levels.items()
            if re.fullmatch("[0-5]", level) and re.fullmatch(r"[A-Za-z][\w-]*", name, re.ASCII)
        )


def _credits(core: Element, styles: _Styles) -> Document:
    language = _value(styles.root, "docDefaults/rPrDefault/rPr/lang")
    return Document(
        title=core.findtext("{*}title") or "",
        author=credits.names((core.findtext("{*}creator") or "").split(";")),
        date=credits.date(core.findtext("{*}created") or ""),
        language=credits.language(core.findtext("{*}language") or language),
    )


def _settled(archive: Archive, styles: _Styles, omissions: Omissions) -> BytesIO:
    labels = _Labels(_optional(archive, "word/numbering.xml"), styles)
    links = _optional(archive, "_rels/.rels")
    targets = (one.get("Target", "") for one in links if one.get("Type", "").endswith("Document"))
    sources = dict(zip(_TEXTS, (next(targets, _TEXTS[0]).lstrip("/"), *_TEXTS[1:]), strict=True))
    elements = 0
    with zipfile.ZipFile(copy := BytesIO(), "w") as files:
        files.writestr("word/styles.xml", tostring(styles.root))
        for member, source in sources.items():
            if source in archive or member == _TEXTS[0]:
                root = archive.xml(source, MAX_UNPACKED)
                _settle(root, labels, omissions)
                if (elements := elements + _slim(root)) > MAX_ELEMENTS:
                    raise archive.error(f"it has more than {MAX_ELEMENTS:,} XML elements. Split it")
                files.writestr(member, tostring(root, encoding="utf-8"))
    return copy


def _settle(root: Element, labels: "_Labels", omissions: Omissions) -> None:
    space = root.tag[: root.tag.find("}") + 1]

    def make_run(element: Element, text: str) -> Element:
        element.clear()
        element.tag = f"{space}r"
        SubElement(element, f"{space}t").text = text
        return element

    for element in root.iter():
        tag = element.tag.rpartition("}")[2]
        if tag in ("oMath", "oMathPara"):
            make_run(element, " ".join(filter(None, map(str.strip, element.itertext()))))
            message = "An equation in a DOCX is read as a row of its symbols."
            warnings.warn(message, VoiceHubWarning, stacklevel=1)
        elif tag == "r" and element.find("{*}rPr/{*}vanish") is not None:
            if _value(element, "rPr/vanish") not in ("0", "false"):
                omissions.add("hidden text", "".join(element.itertext()))
                element.clear()
        elif tag in ("blip", "imagedata", "commentReference"):
            element.clear()
            element.tag = f"{space}proofErr"  # which mammoth passes over
        elif tag == "hyperlink":  # its address is in a file that is not copied
            element.attrib = {k: v for k, v in element.attrib.items() if k.endswith("}anchor")}
        elif tag == "p" and (text := labels.next(element)):
            element.insert(1, make_run(Element(""), f"{text} "))


def _slim(root: Element) -> int:
    """Drop the formatting, on which mammoth spends most of its time. Count what is left."""
    count = 0
    for element in root.iter():
        if element.tag.endswith(("}rPr", "}pPr")):
            element[:] = [one for one in element if one.tag.endswith(_MEANINGFUL)]
        elif element.tag.endswith(("}p", "}r")):
            element.attrib.clear()
            if (settings := element.find("{*}rPr")) is not None and not any(
                one.tag.endswith(_MEANINGFUL) for one in settings
            ):
                element.remove(settings)
        count += 1
    return count


class _Labels:
    """Counts the items of each list, as Word does to show "3.", "(b)" or "Chapter IV"."""

    def __init__(self, numbering: Element, styles: _Styles) -> None:
        self._styles = styles
        self._levels = {
            (_value(kind, name="abstractNumId"), _value(level, name="ilvl")): level
            for kind in numbering.iterfind("{*}abstractNum")
            for level in kind.iterfind("{*}lvl")
        }
        self._lists = {_value(one, name="numId"): one for one in numbering.iterfind("{*}num")}
        self._counts: defaultdict[str, dict[int, int]] = defaultdict(dict)
        self._begun: set[str] = set()

    def next(self, paragraph: Element) -> str:
        style = _value(paragraph, "pPr/pStyle")
        if not self._lists:
            return ""
        name, depth = (
            _value(paragraph, path) or self._styles.value(style, path)
            for path in ("pPr/numPr/numId", "pPr/numPr/ilvl")
        )
        kind = _value(self._lists.get(name), "abstractNumId")
        level = self._levels.get((kind, depth or "0"))
        if level is None or paragraph.find("{*}pPr/{*}rPr/{*}del") is not None:
            return ""
        counts, at = self._counts[kind], int(depth or 0)
        if name not in self._begun:
            self._begun.add(name)
            for override in self._lists[name].iterfind("{*}lvlOverride"):
                if start := _value(override, "startOverride"):
                    counts[int(_value(override, name="ilvl"))] = int(start) - 1
        counts[at] = counts.get(at, int(_value(level, "start") or 1) - 1) + 1
        self._counts[kind] = {above: count for above, count in counts.items() if above <= at}

        def number(found: re.Match[str]) -> str:
            above = int(found[1]) - 1
            form = _value(self._levels.get((kind, str(above))), "numFmt")
            return label(counts.get(above, 1), _KINDS.get(form, "1"))

        is_counted = _value(level, "numFmt") not in ("bullet", "none")
        return re.sub(r"%(\d)", number, _value(level, "lvlText")[:80]) if is_counted else ""
