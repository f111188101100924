"""The draft of a book that has no pages to keep: one for each chapter, with what is spoken."""

import uuid
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from voicehub_audio.internal import books
from voicehub_narrate.documents.blocks import Block
from voicehub_narrate.publishing.readalong.draft import Draft, Entry, Target, render
from voicehub_narrate.publishing.readalong.package import Package
from voicehub_narrate.script.chapters import Chapter
from voicehub_narrate.script.written import subtitle

_PACKAGE = "book/package.opf"


class _Sentence(NamedTuple):
    id: str
    text: str
    block: int


def draft_of_text(
    blocks: Sequence[Block], chapters: Sequence[Chapter], credits: books.Credits
) -> Draft:
    language = credits.language or "und"
    entries = [Entry(chapter.title, f"{chapter.number}.xhtml", []) for chapter in chapters]
    # The same book gets the same name, so that a reader takes a new copy for it.
    name = uuid.uuid5(uuid.NAMESPACE_URL, ascii((credits.album, credits.author, entries)))
    about = {"language": language, "name": name, "entries": entries}
    draft = Draft(Package(_PACKAGE, render("package.opf", **about)))
    pages = {
        "META-INF/container.xml": render("container.xml", package=_PACKAGE),
        "book/contents.xhtml": render("contents.xhtml", title=credits.album, entries=entries),
    }
    for chapter, entry in zip(chapters, entries, strict=True):
        page = f"book/{entry.href}"
        sentences = [
            _Sentence(f"spoken-{number}", subtitle(line)[0], line.block)
            for number, line in enumerate(chapter.lines, 1)
        ]
        draft.targets += (Target(page, rank, one.id) for rank, one in enumerate(sentences))
        paragraphs = [
            (f"h{blocks[index].level}" if blocks[index].level else "p", list(own))
            for index, own in groupby(sentences, lambda sentence: sentence.block)
        ]
        pages[page] = render("page.xhtml", title=entry.title, language=language, blocks=paragraphs)
    draft.files = {name: page.encode() for name, page in pages.items()}
    draft.credit(credits)
    return draft
