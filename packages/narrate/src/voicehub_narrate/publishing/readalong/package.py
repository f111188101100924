"""An EPUB's package file, which lists its other files and says what the book is."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import count
from urllib.parse import quote
from xml.dom import minidom

from voicehub_narrate.documents.html.text import link_target

XHTML, OVERLAY = "application/xhtml+xml", "application/smil+xml"
#: What a reader calls the element that is being spoken.
ACTIVE_CLASS = "-epub-media-overlay-active"
_DC = "http://purl.org/dc/elements/1.1/"


class Package:
    """`name` is its own in the archive, and other files are named in the same way."""

    def __init__(self, name: str, xml: str) -> None:
        self.name, self._document = name, minidom.parseString(xml)
        (self._root,), (self._metadata,), (self._manifest,) = (
            self._all(tag)[:1] for tag in ("package", "metadata", "manifest")
        )
        self.items = {member_at(name, one.getAttribute("href")): one for one in self._all("item")}
        taken = {element.getAttribute("id") for element in self._all("*")}
        self._fresh = (key for number in count(1) if (key := f"spoken-{number}") not in taken)
        self.is_epub3 = self._root.getAttribute("version").startswith("3")

    def of_type(self, media_type: str) -> list[str]:
        return [
            name for name, x in self.items.items() if x.getAttribute("media-type") == media_type
        ]

    def spine(self) -> Iterator[str]:
        names = {item.getAttribute("id"): name for name, item in self.items.items()}
        return filter(None, (names.get(one.getAttribute("idref")) for one in self._all("itemref")))

    def add(self, name: str, media_type: str) -> str:
        """List a file, and give its id."""
        key = next(self._fresh)
        attributes = {"id": key, "href": link_to(name, self.name), "media-type": media_type}
        self.items[name] = self._append(self._manifest, "item", attributes)
        return key

    def remove(self, name: str) -> None:
        self._forget([self.items.pop(name)])

    def set_term(self, term: str, value: str) -> None:
        """Give a Dublin Core term, such as title, this value alone."""
        self._forget(list(self._document.getElementsByTagNameNS(_DC, term)))
        element = self._document.createElementNS(_DC, f"dc:{term}")
        if _DC not in (
            self._metadata.getAttribute("xmlns:dc"),
            self._root.getAttribute("xmlns:dc"),
        ):
            element.setAttribute("xmlns:dc", _DC)
        element.appendChild(self._document.createTextNode(value))
        self._metadata.appendChild(element)

    def set_cover(self, name: str, media_type: str) -> None:
        """List a picture as the only cover. An earlier one stays, since a page may show it."""
        for item in self.items.values():
            if "cover-image" in (values := item.getAttribute("properties").split()):
                item.removeAttribute("properties")
                if others := [value for value in values if value != "cover-image"]:
                    item.setAttribute("properties", " ".join(others))
        key = self.add(name, media_type)
        self.add_property(name, "cover-image")
        for meta in self._all("meta"):
            if meta.getAttribute("name") == "cover":
                meta.setAttribute("content", key)

    def add_property(self, name: str, value: str) -> None:
        item = self.items[name]
        values = dict.fromkeys([*item.getAttribute("properties").split(), value])
        item.setAttribute("properties", " ".join(values))

    def add_meta(self, name: str, value: str, refines: str = "") -> None:
        about = {"refines": f"#{refines}"} if refines else {}
        meta = self._append(self._metadata, "meta", {"property": name, **about})
        meta.appendChild(self._document.createTextNode(value))

    def renew(self) -> None:
        """Forget its earlier narration, and date it now."""
        for meta in self._all("meta"):
            name = meta.getAttribute("property")
            is_dated = name == "dcterms:modified" and not meta.hasAttribute("refines")
            if is_dated or name.startswith("media:"):
                _remove(meta)
        for item in self.items.values():
            if item.hasAttribute("media-overlay"):
                item.removeAttribute("media-overlay")
        self.add_meta("dcterms:modified", f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}")
        self.add_meta("media:active-class", ACTIVE_CLASS)

    def upgrade(self) -> None:
        """Say in EPUB 3's way what it says in EPUB 2's."""
        self._root.setAttribute("version", "3.0")
        for element in self._document.getElementsByTagNameNS(_DC, "*"):
            if not element.hasChildNodes():
                _remove(element)
            else:
                self._refine(element)
        for element in (*self._all("date")[1:], *self._all("tours")):
            _remove(element)
        covers = [x for x in self._all("meta") if x.getAttribute("name") == "cover"]
        for name, item in self.items.items() if covers else ():
            is_named = item.getAttribute("id") == covers[0].getAttribute("content")
            if is_named and item.getAttribute("media-type").startswith("image/"):
                self.add_property(name, "cover-image")

    def xml(self) -> bytes:
        return self._document.toxml("utf-8")

    def _refine(self, element: minidom.Element) -> None:
        """Attributes such as opf:role are now elements of their own."""
        for name, value in element.attributes.items():
            prefix, _, bare = name.rpartition(":")
            if prefix in ("", "xml", "xmlns"):
                continue
            element.removeAttribute(name)
            if bare in ("role", "file-as") and value.strip():
                element.setAttribute("id", key := element.getAttribute("id") or next(self._fresh))
                self.add_meta(bare, value, key)

    def _forget(self, elements: list[minidom.Element]) -> None:
        """Remove them, and all that is said about them."""
        about = defaultdict(list)
        for one in (*self._all("meta"), *self._all("link")):
            about[one.getAttribute("refines")].append(one)
        while elements:
            _remove(element := elements.pop())
            elements += about.pop(f"#{element.getAttribute('id')}", ())

    def _all(self, tag: str) -> list[minidom.Element]:
        return list(self._document.getElementsByTagNameNS("*", tag))

    def _append(self, parent: minidom.Element, tag: str, values: dict[str, str]) -> minidom.Element:
        name = f"{parent.prefix}:{tag}" if parent.prefix else tag
        element = self._document.createElementNS(parent.namespaceURI, name)
        for key, value in values.items():
            element.setAttribute(key, value)
        parent.appendChild(element)
        parent.appendChild(self._document.createTextNode("\n"))
        return element


def member_at(origin: str, href: str) -> str:
    """The file that a link in `origin` leads to."""
    return link_target(origin, href.partition("#")[0]).removesuffix("#")


def link_to(member: str, origin: str) -> str:
    return quote(posixpath.relpath(f"/{member}", posixpath.dirname(f"/{origin}")))


def _remove(element: minidom.Element) -> None:
    if element.parentNode:
        element.parentNode.removeChild(element)
