"""An EPUB that has all but its audio."""

import posixpath
import re
from dataclasses import dataclass, field
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from voicehub_audio.internal import books
from voicehub_narrate.publishing.readalong.package import Package

_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Target(NamedTuple):
    """The element that shows a line."""

    page: str
    #: Its order among those of its page.
    rank: int
    id: str


class Entry(NamedTuple):
    """Of the table of contents."""

    title: str
    href: str
    entries: list["Entry"]


@dataclass
class Draft:
    package: Package
    #: The files that are new or changed, and those of the source that are copied.
    files: dict[str, bytes] = field(default_factory=dict)
    copied: list[str] = field(default_factory=list)
    #: For each line. One that has no text on the page, such as a picture's, has none.
    targets: list[Target | None] = field(default_factory=list)

    def credit(self, credits: books.Credits) -> None:
        """Put these in place of its own, but for those that are empty."""
        terms = {"title": credits.album, "creator": credits.author, "date": credits.date}
        for term, value in terms.items():
            if value := in_xml(value).strip():
                self.package.set_term(term, value)
        if credits.cover:
            picture, media_type = credits.cover.file
            name = self.free_name("cover") + media_type.replace("image/", ".")
            self.files[name] = picture
            self.package.set_cover(name, media_type)

    def free_name(self, stem: str) -> str:
        """A path beside the package file with which no file's own begins."""
        names = [name.casefold() for name in (*self.files, *self.copied)]
        folder = posixpath.dirname(self.package.name)
        paths = (posixpath.join(folder, f"{stem}{number or ''}") for number in count())
        return next(x for x in paths if not any(name.startswith(x.casefold()) for name in names))


def render(template: str, **values: Any) -> str:
    return in_xml(_templates().get_template(template).render(values))


def in_xml(text: str) -> str:
    """Without the characters that XML cannot hold."""
    return _NOT_IN_XML.sub("", text)


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(Path(__file__).with_name("templates"))
    return jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined
    )
