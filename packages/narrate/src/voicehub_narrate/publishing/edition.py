"""The files of a book: one with chapter marks, or one for each chapter."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, chain, pairwise, repeat
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from voicehub import InvalidInputError
from voicehub.plugin import AtomicFile, warn
from voicehub_audio.internal import books
from voicehub_narrate.documents.blocks import Block
from voicehub_narrate.jobs.folder import JobFolder
from voicehub_narrate.jobs.outputs import Outputs
from voicehub_narrate.jobs.report import is_report
from voicehub_narrate.jobs.summary import BookFile
from voicehub_narrate.publishing import acx, podcast
from voicehub_narrate.publishing.captions import caption
from voicehub_narrate.publishing.mix import Mix
from voicehub_narrate.publishing.names import STEM, chapter_stem, is_of_book
from voicehub_narrate.script.chapters import Chapter
from voicehub_narrate.script.lines import Line, Script
from voicehub_text.internal import SUFFIXES, subtitles

if TYPE_CHECKING:
    from voicehub_narrate.publishing.readalong.book import ReadAlong

FilePath = str | os.PathLike[str]
_ONE_FILE = (*books.SUFFIXES, ".epub")


@dataclass(frozen=True, kw_only=True)
class Edition:
    """How a book's files are made. None of this changes its takes."""

    #: Whether each chapter gets a file. The output is then a folder.
    split_chapters: bool = False
    #: Of those files, as "mp3", the default, or "m4a".
    format: str | None = None
    #: In bits a second, for MP3, AAC and Opus.
    bit_rate: int | None = None
    #: By default the model's, or the next that the codec has.
    sample_rate: int | None = None
    #: "acx" makes a file for each chapter, to ACX's rules. "podcast" meets -16 LUFS and -1 dBTP.
    preset: str | None = None
    #: Whether each take's own silence is dropped, so that a pause is just what was asked for.
    trim: bool = True

    def __post_init__(self) -> None:
        if self.preset not in (None, "acx", "podcast"):
            raise InvalidInputError(f"The preset is acx or podcast, not {self.preset!r}.")
        if self.preset == "acx":
            fixed = {"split_chapters": True, "format": "mp3", "sample_rate": acx.SAMPLE_RATE}
            wanted = {**fixed, "bit_rate": max(self.bit_rate or 0, acx.BIT_RATE)}
            if any(getattr(self, name) and getattr(self, name) != wanted[name] for name in wanted):
                raise InvalidInputError("ACX takes only MP3 at 44,100 Hz and 192 kbit/s or more.")
            vars(self).update(wanted)
        if self.format and not self.split_chapters:
            raise InvalidInputError(
                "format is for split chapters. One file's suffix names its own."
            )


class Publisher:
    """Checks where and how a book is to be written, and later writes it."""

    def __init__(
        self,
        output: FilePath,
        subtitles: Sequence[FilePath],
        loudness: float | None,
        edition: Edition,
    ) -> None:
        if loudness is not None and not -60 <= loudness <= 0:
            raise InvalidInputError(f"loudness must be from -60 to 0 dB, not {loudness}.")
        self._loudness, self._edition, self._is_acx = loudness, edition, edition.preset == "acx"
        self.path = path = Path(output).expanduser()
        if edition.split_chapters:
            self._suffix = "." + (edition.format or "mp3").lower().lstrip(".")
            if path.is_file() or (path.suffix.lower() in _ONE_FILE and not path.is_dir()):
                raise InvalidInputError(f"With a file for each chapter, {path} must be a folder.")
            self._writable(path / f"1{self._suffix}", books.SUFFIXES)
            self._captions = [Path(f"1.{str(name).lstrip('.').lower()}") for name in subtitles]
            if any(name.name.lower()[1:] not in SUFFIXES for name in self._captions):
                raise InvalidInputError(
                    "With a file for each chapter, name only the subtitles' kind: srt, vtt or json."
                )
            #: The path beside which the job folder and the report go, under other suffixes.
            self.beside = path.resolve().with_name(path.resolve().name + self._suffix)
        else:
            self._suffix, self.beside = self._writable(output, _ONE_FILE).suffix.lower(), path
            self._captions = [self._writable(name, SUFFIXES) for name in subtitles]
        self.report = self.beside.with_suffix(".report.html")
        self._read_along: ReadAlong | None = None
        self._is_epub = self._suffix == ".epub"
        if self._is_epub:
            if subtitles or edition.preset:
                raise InvalidInputError("A read-along EPUB takes no subtitles and no preset.")
            self._suffix = ".mp3"
        books.check_rates(self._suffix, edition.sample_rate, edition.bit_rate)
        #: The suffixes of the subtitles.
        self.subtitles = {name.suffix.lower() for name in self._captions}

    def _writable(self, name: FilePath, suffixes: Sequence[str]) -> Path:
        path = Path(name).expanduser()
        if path.suffix.lower() not in suffixes:
            raise InvalidInputError(f"Cannot write {str(name)!r}. Use {', '.join(suffixes)}.")
        AtomicFile(path)
        return path

    def name(self, outputs: Outputs, *, with_report: bool) -> None:
        """Claim the files that the caller named, and the check's report beside them."""
        for path in () if self._edition.split_chapters else (self.path, *self._captions):
            outputs.name(path)
        outputs.claim([self.report] if with_report else [], is_report)

    def claim(
        self, outputs: Outputs, chapters: Sequence[Chapter], every: Sequence[Chapter], album: str
    ) -> list[Path]:
        """Claim the files of these chapters. Returns those that an earlier run wrote of the book.

        Only a run of `every` chapter knows which of them are stale, so any other returns none.
        """
        if not self._edition.split_chapters:
            return []
        titles = {chapter.title for chapter in every}
        stems = {chapter_stem(chapter, len(every)) for chapter in chapters}

        def looks_own(path: Path) -> bool:
            audio = path.with_suffix(self._suffix)
            return audio.is_file() and is_of_book(audio, album, titles)

        def is_wanted(path: Path) -> bool:
            name = STEM.fullmatch(path.stem) if self._is_acx else None
            return path.stem in stems or bool(name and name["chapter"] in stems)

        suffixes = {self._suffix, *self.subtitles}
        there = sorted(path for path in self.path.glob("[0-9][0-9]*") if path.suffix in suffixes)
        outputs.claim(filter(is_wanted, there), looks_own)
        if len(chapters) < len(every):
            return []
        return [path for path in there if outputs.recognise(path, looks_own)]

    def lay_out(
        self,
        source: Path,
        blocks: list[Block],
        chapters: Sequence[Chapter],
        credits: books.Credits,
        given: books.Credits,
    ) -> None:
        """Make the pages of a read-along book, so that a fault in them costs no speech."""
        if self._is_epub:
            from voicehub_narrate.publishing.readalong.book import ReadAlong

            self._read_along = ReadAlong(source, blocks, chapters, credits, given)

    def write(
        self,
        outputs: Outputs,
        chapters: Sequence[Chapter],
        credits: books.Credits,
        opening: Script,
        count: int,
    ) -> list[BookFile]:
        """Write these chapters, of the book's `count`. `opening` has what precedes them."""
        folder = outputs.folder
        if self._read_along:
            openings = chain([opening], repeat(Script()))
            mixes = (self._mix(folder, chapter.lines, next(openings)) for chapter in chapters)
            with outputs.writing(self.path) as file:
                seconds = self._read_along.write(file, mixes, self._edition.bit_rate)
            return [BookFile(str(self.path), credits.album, seconds)]
        if not self._edition.split_chapters:
            lines: Sequence[Line] = [line for chapter in chapters for line in chapter.lines]
            mix = self._mix(folder, lines, opening)
            firsts = accumulate(len(chapter.lines) for chapter in chapters[:-1])
            edges = [0, *(mix.spans[first][0] for first in firsts), mix.length]
            marks = [
                books.ChapterMark(chapter.title, start / mix.rate, end / mix.rate)
                for chapter, (start, end) in zip(chapters, pairwise(edges), strict=True)
                if count > 1 or lines[0].chapter
            ]
            return [self._file(outputs, self.path, mix, credits.album, credits, marks)]
        files: list[BookFile] = []
        for chapter in chapters:
            parts = list(self._parts(folder, chapter.lines))
            for part, lines in enumerate(parts, 1):
                ending = f" ({part})" if len(parts) > 1 else ""
                path = self.path / (chapter_stem(chapter, count) + ending + self._suffix)
                mix = self._mix(folder, lines, Script() if files else opening)
                own = replace(credits, track=(chapter.number, count))
                files.append(self._file(outputs, path, mix, chapter.title + ending, own))
        return files

    def _parts(self, folder: JobFolder, lines: Sequence[Line]) -> Iterator[Sequence[Line]]:
        """A chapter's lines, cut where they would pass the preset's longest file."""
        start, seconds = 0, 0.0
        for index, line in enumerate(lines) if self._is_acx else ():
            own = folder.seconds(line.key) / line.tempo + line.rest
            if (seconds := seconds + own) > acx.MAX_SECONDS - acx.HEAD - acx.TAIL and index > start:
                yield lines[start:index]
                start, seconds = index, own
        yield lines[start:]

    def _mix(self, folder: JobFolder, lines: Sequence[Line], opening: Script) -> Mix:
        edition, lead = self._edition, opening.lead
        rate = edition.sample_rate or (podcast.SAMPLE_RATE if edition.preset == "podcast" else None)
        if self._is_acx:
            lead, lines = acx.HEAD, [*lines[:-1], lines[-1].ending_in(acx.TAIL)]
        return Mix(
            folder,
            lines,
            lead=lead,
            clips=opening.clips,
            loudness=self._loudness,
            rate=rate,
            trim=edition.trim,
        )

    def _file(
        self,
        outputs: Outputs,
        path: Path,
        mix: Mix,
        title: str,
        credits: books.Credits,
        marks: Sequence[books.ChapterMark] = (),
    ) -> BookFile:
        edition, figures = self._edition, dict[str, float]()
        # All are written before any is renamed, and the stack renames the audio first.
        with ExitStack() as stack:
            for name in self._captions:
                name = path.with_suffix(name.suffix) if edition.split_chapters else name
                _write_subtitles(stack.enter_context(outputs.writing(name)), name, mix)
            file = stack.enter_context(outputs.writing(path))
            encode = partial(
                books.write_book,
                file,
                self._suffix,
                sample_rate=mix.rate,
                title=title,
                chapters=marks,
                credits=credits,
                bit_rate=edition.bit_rate,
            )
            if edition.preset == "podcast":
                found = podcast.write_mastered(file, mix, encode)
                for rule in podcast.broken_rules(found):
                    warn(f"{path} misses the preset: {rule}.")
                figures = {name: round(value, 1) for name, value in vars(found).items()}
            else:
                encode(acx.mastered(mix) if self._is_acx else mix.blocks())
        if self._is_acx:
            levels = acx.measure(path)
            for rule in levels.broken_rules():
                warn(f"{path} misses ACX's rules: {rule}.")
            figures = vars(levels)
        return BookFile(str(path), title, mix.length / mix.rate, **figures)


def _write_subtitles(file: BinaryIO, path: Path, mix: Mix) -> None:
    suffix = path.suffix.lower()
    captions = (caption(mix, at, by_word=suffix == ".json") for at in range(len(mix.lines)))
    file.writelines(map(str.encode, subtitles(captions, suffix)))
    file.flush()  # a full disk must show before the audio is renamed
