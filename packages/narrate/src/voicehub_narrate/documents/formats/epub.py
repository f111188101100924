"""EPUB 2 and 3: the pages of the spine, with the entries of the table of contents."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from voicehub.plugin import warn
from voicehub_narrate.documents import credits
from voicehub_narrate.documents.blocks import Block, Manuscript
from voicehub_narrate.documents.files import MIB
from voicehub_narrate.documents.formats.archive import Archive, BadFileError, opened
from voicehub_narrate.documents.html.roles import MATTER
from voicehub_narrate.documents.html.text import PageReader, link_target
from voicehub_narrate.documents.html.tree import own_text, parse, text_spans
from voicehub_narrate.documents.omissions import CONTENTS, INDEX, Omissions, count_words
from voicehub_narrate.documents.structure.labels import is_title

#: Of the pages and lists that are read, unpacked. Of the images, only the cover is unpacked.
MAX_UNPACKED = 64 * MIB
_NO_TEXT = "this page is not HTML or SVG, and has no fallback that is. If it is a scan, run OCR"
_MAX_FALLBACKS = 10
#: In words: a page of small print, and an entry of a list.
_LONGEST_MATTER, _LONGEST_ENTRY = 600, 20


def read_epub(path: Path, omissions: Omissions, voice_language: str) -> Manuscript:
    with opened(path, "an EPUB", MAX_UNPACKED) as archive:
        return _Epub(archive, omissions, voice_language).read()


def package_name(archive: Archive) -> str:
    root = archive.xml("META-INF/container.xml").find(".//rootfile")
    return "" if root is None else root.get("full-path", "")


class _Epub:
    def __init__(self, archive: Archive, omissions: Omissions, voice_language: str) -> None:
        self._archive, self._omissions = archive, omissions
        self._base = package_name(archive)
        self._package = archive.xml(self._base)
        self._items = {item.get("id"): item for item in self._package.iterfind(".//item")}
        self._document = self._credits()
        language = self._document.language or voice_language
        self._reader = PageReader(archive.name, omissions, language)
        ncx = (item for item in self._items.values() if "ncx" in item.get("media-type", ""))
        self._contents = self._member(next(iter([*self._with_property("nav"), *ncx]), None))
        self._nav = Element("unreadable")
        with suppress(BadFileError):
            self._nav = archive.xml(self._contents)

    def read(self) -> Manuscript:
        pages, asides = self._spine()
        self._refuse_encrypted(pages)
        self._archive.reserve([*pages, *asides])
        read = [(page, self._page(page)) for page in pages]
        aside = [block for page in asides for block in self._page(page)]
        self._document.blocks = [block for _, blocks in read for block in blocks] + aside
        self._reader.marks.settle(self._document.blocks)
        self._place_entries(read)
        self._follow_landmarks(dict(read))
        for block in aside:
            if not (block.note or block.matter):
                block.matter = "pages outside the reading order"
        return self._document

    def _member(self, item: Element | None) -> str:
        return "" if item is None else _page(link_target(self._base, item.get("href", "")))

    def _with_property(self, name: str) -> list[Element]:
        return [item for item in self._items.values() if name in item.get("properties", "").split()]

    def _credits(self) -> Manuscript:
        def tags(name: str) -> list[Element]:
            return self._package.findall(f".//metadata//{name}")

        def first(name: str) -> str:
            return next((tag.text or "" for tag in tags(name)), "")

        roles = defaultdict(set)
        for meta in tags("meta[@property='role']"):
            roles[meta.get("refines", "").lstrip("#")].add((meta.text or "").strip())

        def people(name: str, *wanted: str) -> list[str]:
            return [
                tag.text or ""
                for tag in tags(name)
                if (roles.get(tag.get("id", "#")) or {tag.get("role", "")}) & {*wanted}
            ]

        narrators = [tag.text or "" for tag in tags("meta[@property='media:narrator']")]
        narrators += people("creator", "nrt") + people("contributor", "nrt")
        named = [self._items.get(meta.get("content")) for meta in tags("meta[@name='cover']")]
        items = (*self._with_property("cover-image"), *named)
        covers = [self._member(item) for item in items if item is not None]
        cover = next(filter(None, map(self._archive.picture, covers[:3])), None)
        if covers and not cover:
            warn(
                f"{self._archive.name}: its cover, {covers[0]}, is not a JPEG, PNG, "
                f"GIF or WebP file of up to {credits.MAX_COVER // MIB} MiB. "
                "It is left out; --cover names another."
            )
        return Manuscript(
            title=first("title"),
            author=credits.names(people("creator", "aut", "")),
            narrator=credits.names(narrators),
            date=credits.date(first("date")),
            language=credits.language(first("language")),
            cover=cover,
        )

    def _spine(self) -> tuple[list[str], list[str]]:
        """The pages in the reading order, and those outside it, which may be missing."""
        covers = set(self._with_property("cover-image"))
        pages: list[str] = []
        asides: list[str] = []
        for entry in self._package.iterfind(".//itemref"):
            if (item := self._items.get(name := entry.get("idref"))) is None:
                raise self._archive.error(f"its spine names {name!r}, which it does not list")
            is_aside = entry.get("linear") == "no"
            if (page := self._with_text(item)) is not None:
                (asides if is_aside else pages).append(self._member(page))
            elif not is_aside and item not in covers:
                self._omissions.refuse(self._member(item), "", _NO_TEXT)
        return pages, [page for page in asides if page in self._archive]

    def _with_text(self, item: Element | None) -> Element | None:
        """The item itself, or the first of its fallbacks that is a page."""
        for _ in range(_MAX_FALLBACKS):
            if item is None or re.search("html|svg", item.get("media-type", "html")):
                return item
            item = self._items.get(item.get("fallback", ""))
        return None

    def _page(self, page: str) -> list[Block]:
        html = self._archive.text(page)
        if page == self._contents and "</" not in html:
            return []  # broken contents, which cost only the chapters' titles
        root = parse(html, f"{self._archive.name}: {page}")
        self._omissions.source += own_text(root, f"{page}, ")
        spans = text_spans(root)
        navs = root.select("nav") if page == self._contents else []
        for nav in navs:
            self._omissions.add(CONTENTS, " ".join(nav.strings), page)
            nav.clear()
        blocks = self._reader.read_page(root, page, spans)
        if navs and all(block.level for block in blocks):  # in a short book it may hold the text
            for block in blocks:
                block.matter = CONTENTS
        return blocks

    def _place_entries(self, pages: list[tuple[str, list[Block]]]) -> None:
        places = {
            anchor: block
            for _, blocks in reversed(pages)
            for block in reversed(blocks)
            for anchor in block.anchors
        }
        has_text = {page for page, blocks in pages if blocks}
        for depth, href, title in self._entries():
            target = link_target(self._contents, href)
            # A missing anchor stands for the top of its page.
            if (block := places.get(target) or places.get(f"{_page(target)}#")) is None:
                continue
            if target not in places and block.entries:
                continue
            # An entry for a page that is only a picture yields to the next page's own.
            if _page(target) not in has_text and (block.matter or _page(target) == self._contents):
                continue
            block.entries = (*(e for e in block.entries[:20] if e[0] < depth), (depth, title))

    def _entries(self) -> Iterator[tuple[int, str, str]]:
        """The depth, link and title of each entry. Without a readable list, headings serve."""
        root = self._nav
        navs = root.iterfind(".//nav")
        toc = next((nav for nav in navs if "toc" in nav.get("type", "toc").split()), root)
        waiting: list[tuple[int, str]] = []  # the titles of parts that have no page of their own
        stack = [(toc, 0)]
        while stack:
            element, depth = stack.pop()
            tag = element.tag
            depth += tag in ("li", "navPoint")
            href, title = None, "".join(element.itertext()) if tag in ("a", "span") else ""
            if tag == "navPoint" and (content := element.find("content")) is not None:
                href, title = content.get("src"), element.findtext("navLabel/text") or ""
            elif tag == "a" and toc is not root:
                href = element.get("href")
            if href is not None:
                yield from ((above, href, part) for above, part in waiting)
                yield max(depth, 1), href, title
                waiting = []
            elif title and depth and element.find(".//a") is None:
                waiting.append((depth, title))
            if tag != "a":
                stack += ((child, depth) for child in reversed(element))

    def _follow_landmarks(self, pages: dict[str, list[Block]]) -> None:
        """A landmark names only where a section starts, so it counts for a page with no other."""
        for kind, target in dict.fromkeys(self._landmarks()):
            blocks = pages.get(_page(target), [])
            if not (kind in MATTER and blocks and target in blocks[0].anchors):
                continue
            if any(block.entries for block in blocks[1:]):
                continue
            if MATTER[kind] in (CONTENTS, INDEX):
                blocks = list(takewhile(_may_be_listed, blocks))
            elif sum(count_words(block.text) for block in blocks) >= _LONGEST_MATTER:
                continue
            for block in blocks:
                block.matter = block.matter or MATTER[kind]

    def _landmarks(self) -> Iterator[tuple[str, str]]:
        """Each kind and target, from EPUB 2's guide and the contents page."""
        for reference in self._package.iterfind(".//guide/reference"):
            yield reference.get("type", ""), link_target(self._base, reference.get("href", ""))
        for link in self._nav.iterfind(".//a"):
            for kind in link.get("type", "").split():
                yield kind, link_target(self._contents, link.get("href", ""))

    def _refuse_encrypted(self, pages: list[str]) -> None:
        if "META-INF/encryption.xml" in self._archive:
            found = self._archive.xml("META-INF/encryption.xml").iterfind(".//CipherReference")
            if not {unquote(cipher.get("URI", "")) for cipher in found}.isdisjoint(pages):
                raise self._archive.error("its text is encrypted (DRM). Use a copy without it")


def _may_be_listed(block: Block) -> bool:
    """A sentence ends a list of contents or an index: the book may go on below it."""
    is_sentence = block.text.endswith((".", "!", "?", "”")) and not is_title(block.text)
    return bool(block.level) or (count_words(block.text) < _LONGEST_ENTRY and not is_sentence)


def _page(target: str) -> str:
    return re.sub(r"#[^#]*$", "", target)
