"""The draft of a book that was an EPUB already: its own files, with an id for each line."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby, islice
from pathlib import Path
from xml.etree.ElementTree import Element
from xml.parsers.expat import ExpatError

from voicehub import InvalidInputError
from voicehub_narrate.documents.blocks import Block, Source, Span
from voicehub_narrate.documents.formats.archive import Archive, BadFileError, opened
from voicehub_narrate.documents.formats.epub import MAX_UNPACKED, package_name
from voicehub_narrate.publishing.readalong.draft import Draft, Entry, Target, render
from voicehub_narrate.publishing.readalong.html5 import as_html5
from voicehub_narrate.publishing.readalong.package import (
    OVERLAY,
    XHTML,
    Package,
    link_to,
    member_at,
)
from voicehub_narrate.publishing.readalong.page import Page
from voicehub_narrate.publishing.readalong.places import places
from voicehub_narrate.script.lines import Line
from voicehub_narrate.script.written import subtitle

#: How many times its own size a source may unpack to, beyond the limit on its text.
_GROWTH = 20
_ENCODING = re.compile(r"""(<(?:\?xml|meta)\b[^<>]{0,200}?(?:encoding|charset)=["']?)[\w-]+""")
_NCX = "application/x-dtbncx+xml"
#: EPUB 3 allows no document type that names another file.
_OLD_TYPE = re.compile(r"<!DOCTYPE (?:ncx|svg)\s[^<>\[]*>")
_PROPERTIES = {"svg": "svg", "math": "mathml", "script": "scripted"}


def draft_of_epub(path: Path, blocks: Sequence[Block], lines: Sequence[Line], title: str) -> Draft:
    # Parts of one block, such as a heading that was found in it, have the same source.
    sources: defaultdict[str, list[tuple[Source, list[int]]]] = defaultdict(list)
    for source, indexes in groupby(range(len(lines)), lambda at: blocks[lines[at].block].source):
        if source:
            sources[source.page].append((source, list(indexes)))
    with opened(path, "an EPUB", MAX_UNPACKED) as archive:
        if archive.size > MAX_UNPACKED + _GROWTH * path.stat().st_size:
            raise archive.error(f"it unpacks to more than {_GROWTH} times its size")
        package = _package(archive)
        draft = Draft(package, copied=archive.names(), targets=[None] * len(lines))
        pages = dict.fromkeys([*sources, *package.of_type(XHTML)])
        texts = {page: archive.text(page) for page in pages if page in archive}
        _drop_narration(draft, archive, "".join(texts.values()))
        if not package.is_epub3:
            _upgrade(draft, archive, texts, title)
    for page, markup in texts.items():
        if page in sources:
            markup = _marked(draft, page, Page(markup), sources[page], lines)
        if page in sources or not package.is_epub3:
            draft.files[page] = _ENCODING.sub(r"\1utf-8", markup).encode(errors="replace")
    return draft


def _package(archive: Archive) -> Package:
    name = package_name(archive)
    try:
        return Package(name, archive.text(name).lstrip())
    except (ExpatError, ValueError) as error:
        problem = error if isinstance(error, ExpatError) else "it has no metadata or no manifest"
        raise archive.error(f"{name} is too damaged to take an overlay: {problem}") from None


def _marked(
    draft: Draft,
    name: str,
    page: Page,
    sources: list[tuple[Source, list[int]]],
    lines: Sequence[Line],
) -> str:
    spans: dict[int, Span] = {}
    for source, indexes in sources:
        parts = [(start, end) for start, end in source.parts if end <= len(page.text)]
        found = places([subtitle(lines[at])[0] for at in indexes], page.text, parts)
        spans |= {at: span for at, span in zip(indexes, found, strict=True) if span}
    markup, ids = page.marked(spans)
    for at, (rank, key) in ids.items():
        draft.targets[at] = Target(name, rank, key)
    style = render("style.xml")
    end = re.search(r"</head>", markup) or re.search(r"</(?:\w+:)?svg>(?=\s*\Z)", markup)
    if end is None or style in markup:
        return markup
    svg = "" if end[0] == "</head>" else ' xmlns="http://www.w3.org/2000/svg" type="text/css"'
    return markup[: end.start()] + style.replace(">", f"{svg}>", 1) + markup[end.start() :]


def _drop_narration(draft: Draft, archive: Archive, markup: str) -> None:
    """Earlier overlays go, with any audio that only they play. A signature would no longer hold."""
    gone = {"META-INF/signatures.xml", *(overlays := draft.package.of_type(OVERLAY))}
    for overlay in overlays:
        with suppress(BadFileError):
            sounds = {one.get("src", "") for one in archive.tree(overlay).iter("audio")}
            gone |= {member_at(overlay, x) for x in sounds if x.rpartition("/")[2] not in markup}
    for name in gone & draft.package.items.keys():
        draft.package.remove(name)
    draft.copied = [name for name in draft.copied if name not in gone]


def _upgrade(draft: Draft, archive: Archive, texts: dict[str, str], title: str) -> None:
    package, nav = draft.package, f"{draft.free_name('contents')}.xhtml"
    package.upgrade()
    for page in texts.keys() & package.of_type(XHTML):
        texts[page] = as_html5(texts[page], title)
        for tag in sorted(set(re.findall(r"<(?:\w+:)?(svg|math|script)[\s>]", texts[page]))):
            package.add_property(page, _PROPERTIES[tag])
    for name in (*package.of_type(_NCX), *package.of_type("image/svg+xml")):
        with suppress(InvalidInputError):  # it is copied as it is
            texts[name] = _OLD_TYPE.sub("", texts.get(name) or archive.text(name))
    entries = [Entry(title, link_to(page, nav), []) for page in islice(package.spine(), 1)]
    for ncx in package.of_type(_NCX)[:1]:
        with suppress(BadFileError):
            points = archive.xml(ncx).iterfind("navMap")
            entries = [entry for one in points for entry in _entries(one, ncx, nav)] or entries
    draft.files[nav] = render("contents.xhtml", title=title, entries=entries).encode()
    package.add(nav, XHTML)
    package.add_property(nav, "nav")


def _entries(parent: Element, ncx: str, nav: str) -> Iterator[Entry]:
    for point in parent.iterfind("navPoint"):
        title, content = (point.findtext("navLabel/text") or "").strip(), point.find("content")
        within = list(_entries(point, ncx, nav))
        if title and content is not None:
            path, mark, anchor = content.get("src", "").partition("#")
            yield Entry(title, link_to(member_at(ncx, path), nav) + mark + anchor, within)
        else:
            yield from within
