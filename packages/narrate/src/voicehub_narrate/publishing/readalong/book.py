"""Packs a draft, the audio of each chapter, and the overlays that tie the two."""

import shutil
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, islice, pairwise
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO, NamedTuple

from voicehub import InvalidInputError
from voicehub_audio.internal import books
from voicehub_narrate.documents.blocks import Block
from voicehub_narrate.documents.formats.archive import opened
from voicehub_narrate.publishing.mix import Mix
from voicehub_narrate.publishing.readalong.draft import Target, in_xml, render
from voicehub_narrate.publishing.readalong.own_pages import draft_of_epub
from voicehub_narrate.publishing.readalong.package import OVERLAY, link_to
from voicehub_narrate.publishing.readalong.plain_pages import draft_of_text
from voicehub_narrate.script.chapters import Chapter

#: A clip starts up to this many seconds before its speech, since players seek only roughly.
_LEAD = 0.1


class _Clip(NamedTuple):
    target: Target
    audio: str
    #: In milliseconds.
    start: int
    end: int


class ReadAlong:
    """Making one reads the source's pages, so that a fault in them shows before any speech.

    An EPUB keeps its own credits, but for those that are `given`.
    """

    def __init__(
        self,
        source: Path,
        blocks: Sequence[Block],
        chapters: Sequence[Chapter],
        credits: books.Credits,
        given: books.Credits,
    ) -> None:
        self._source, self._chapters, self._credits = source, chapters, credits
        lines = [line for chapter in chapters for line in chapter.lines]
        if any(block.source for block in blocks):
            self._draft = draft_of_epub(source, blocks, lines, credits.album)
            self._draft.credit(given)
        else:
            self._draft = draft_of_text(blocks, chapters, credits)
        if not any(self._draft.targets):
            raise InvalidInputError(f"{source}: its pages have no text to read along with.")

    def write(self, file: BinaryIO, mixes: Iterable[Mix], bit_rate: int | None) -> float:
        """Write it with a mix for each chapter, one at a time, and give its seconds."""
        package, folder = self._draft.package, self._draft.free_name("narration")
        package.renew()
        targets, clips = self._targets(), defaultdict[str, list[_Clip]](list)
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as book:
            book.writestr("mimetype", "application/epub+zip", zipfile.ZIP_STORED)
            self._add_pages(book)
            for chapter, mix in zip(self._chapters, mixes, strict=True):
                package.add(audio := f"{folder}/{chapter.number}.mp3", "audio/mpeg")
                self._add_audio(book, audio, chapter, mix, bit_rate)
                for clip in _clips(mix, list(islice(targets, len(mix.lines))), audio):
                    clips[clip.target.page].append(clip)
            for number, (page, own) in enumerate(clips.items(), 1):
                self._add_overlay(book, f"{folder}/{number}.smil", page, own)
            length = sum(map(_length, clips.values()))
            package.add_meta("media:duration", _clock(length))
            if narrator := in_xml(self._credits.narrator).strip():
                package.add_meta("media:narrator", narrator)
            book.writestr(package.name, package.xml())
        return length / 1000

    def _targets(self) -> Iterator[Target]:
        """A line with none is heard with the one before, or at a chapter's start the one after."""
        targets, start = self._draft.targets, 0
        last = next(filter(None, targets))
        for chapter in self._chapters:
            own = targets[start : (start := start + len(chapter.lines))]
            last = next(filter(None, own), last)
            for target in own:
                yield (last := target or last)

    def _add_pages(self, book: zipfile.ZipFile) -> None:
        draft = self._draft
        for name, data in draft.files.items():
            book.writestr(name, data)
        written = {name.casefold() for name in ("mimetype", draft.package.name, *draft.files)}
        if not (names := [name for name in draft.copied if name.casefold() not in written]):
            return
        with opened(self._source, "an EPUB", 0) as source:
            for name in names:
                with book.open(name, "w") as copy:
                    source.copy(name, copy)

    def _add_audio(
        self, book: zipfile.ZipFile, name: str, chapter: Chapter, mix: Mix, bit_rate: int | None
    ) -> None:
        """It is stored unpacked, so that a player can seek in it."""
        credits = replace(self._credits, cover=None)
        with TemporaryFile(dir=mix.folder.path) as audio:  # the encoder seeks, and a ZIP cannot
            books.write_book(
                audio,
                ".mp3",
                mix.blocks(),
                mix.rate,
                title=chapter.title,
                credits=credits,
                bit_rate=bit_rate,
            )
            member = zipfile.ZipInfo(name)
            member.file_size = audio.seek(0, 2)
            audio.seek(0)
            with book.open(member, "w") as stored:
                shutil.copyfileobj(audio, stored)

    def _add_overlay(self, book: zipfile.ZipFile, name: str, page: str, clips: list[_Clip]) -> None:
        """It follows the page, even where a note was spoken elsewhere."""
        rows = (
            (clip.target.id, link_to(clip.audio, name), _clock(clip.start), _clock(clip.end))
            for clip in sorted(clips, key=lambda clip: clip.target.rank)
        )
        book.writestr(name, render("overlay.smil", page=link_to(page, name), clips=rows))
        package = self._draft.package
        package.items[page].setAttribute("media-overlay", key := package.add(name, OVERLAY))
        package.add_meta("media:duration", _clock(_length(clips)), key)


def _clips(mix: Mix, targets: Sequence[Target], audio: str) -> Iterator[_Clip]:
    """They leave no gap, since a player would skip it, and the pause with it."""
    lead = _LEAD * mix.rate
    cuts = (max(start - lead, (end + start) / 2) for (_, end), (start, _) in pairwise(mix.spans))
    edges = [int(1000 * sample / mix.rate) for sample in (0, *cuts, mix.length)]
    for target, group in groupby(range(len(targets)), targets.__getitem__):
        indexes = list(group)
        yield _Clip(target, audio, edges[indexes[0]], edges[indexes[-1] + 1])


def _length(clips: Iterable[_Clip]) -> int:
    return sum(clip.end - clip.start for clip in clips)


def _clock(milliseconds: int) -> str:
    minutes, rest = divmod(milliseconds, 60_000)
    return f"{minutes // 60}:{minutes % 60:02}:{rest / 1000:06.3f}"
