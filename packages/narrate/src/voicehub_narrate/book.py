"""A document, narrated."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from voicehub import InvalidInputError, TTSModel, VoiceHubError
from voicehub.internal import Inputs
from voicehub.plugin import warn
from voicehub_audio.internal import books
from voicehub_narrate.documents.credits import MAX_COVER
from voicehub_narrate.documents.omissions import LeftOut, Passage, count_words
from voicehub_narrate.documents.read import read_document
from voicehub_narrate.jobs.folder import JobFolder
from voicehub_narrate.jobs.outputs import Outputs
from voicehub_narrate.jobs.runner import Runner
from voicehub_narrate.jobs.settings import JobSettings
from voicehub_narrate.jobs.summary import Summary
from voicehub_narrate.jobs.takes import Timings
from voicehub_narrate.publishing.edition import Edition, FilePath, Publisher
from voicehub_narrate.publishing.export import export
from voicehub_narrate.script import labels
from voicehub_narrate.script.cast import unreadable_option
from voicehub_narrate.script.casting import casting
from voicehub_narrate.script.chapters import chapters_of, pick
from voicehub_narrate.script.lines import Clip, Part, Script
from voicehub_narrate.script.pauses import Pauses
from voicehub_narrate.script.writer import script_of
from voicehub_narrate.script.written import without_tags
from voicehub_narrate.words.audition import audition_script
from voicehub_narrate.words.draft import draft
from voicehub_narrate.words.listing import Word, list_words
from voicehub_text import Unreadable
from voicehub_text.internal import Lexicon, LexiconSource, lexicon_of
from voicehub_voices import Voice


class Book:
    """A text, Markdown, SSML, HTML, EPUB, PDF or DOCX file, read and checked against the model.

    Making one contacts no engine.

    Args:
        path: The file. Its suffix says how it is read.
        model: The narrator's model.
        options: The narrator's options, as for `model.generate`.
        cast: For each part of a script, a `Voice` or the name of one of the model's own voices.
        voices: Further voices by name, which the cast and the text may use.
        dialogue_voice: The part or the voice's name that speaks what is in quotation marks.
        lexicon: Respellings, as a mapping or a YAML or JSON file.
        pauses: The silence after sentences, paragraphs, headings, scenes and turns.
        raw: Whether to leave markup and emoji in the text.
        encoding: The file's text encoding. By default it is detected.
        keep_all: Whether to read what is not the book too, such as its contents and licence.
        skip: Any of "code", "tables", "figures", "citations" and "references", to leave out.
        notes: Where footnotes are read, if at all.
        chapter_level: The deepest heading that starts a chapter.
        chapter_pattern: A regular expression for the lines that start a chapter.
        chapters: The numbers of the only chapters to narrate, as a list or as "2-4,7".
        title: For the tags, in place of the file's own. So are `author`, `narrator` and `date`.
        cover: An image file.

    Raises:
        InvalidInputError: The file cannot be read as a book, or has nothing to say.
    """

    def __init__(
        self,
        path: FilePath,
        model: TTSModel,
        options: Mapping[str, Any] | None = None,
        *,
        cast: Mapping[str, Voice | str] | None = None,
        voices: Mapping[str, Voice] | None = None,
        dialogue_voice: str | None = None,
        lexicon: LexiconSource = None,
        pauses: Pauses | None = None,
        raw: bool = False,
        encoding: str | None = None,
        keep_all: bool = False,
        skip: str | Iterable[str] = (),
        notes: Literal["inline", "end", "skip"] | None = None,
        chapter_level: int | None = None,
        chapter_pattern: str | None = None,
        chapters: str | Iterable[int] | None = None,
        title: str | None = None,
        author: str | None = None,
        narrator: str | None = None,
        date: str | None = None,
        cover: FilePath | None = None,
    ) -> None:
        self._path = Path(path).expanduser()
        voice, language = Voice(model, options or {}), None
        with suppress(VoiceHubError):  # the voice is refused later, if it has anything to say
            language = voice.language
        document = read_document(
            self._path,
            raw=raw,
            encoding=encoding,
            text_format=voice.options.get("text_format"),
            language=language,
            keep_all=keep_all,
            skip=skip,
            notes=notes,
            chapter_level=chapter_level,
            chapter_pattern=chapter_pattern,
            roles={role.casefold() for role in (*(cast or ()), *(voices or ()))},
        )
        self.title = title or without_tags(document.title) or self._path.stem
        self._document, self._lexicon = document, Lexicon(lexicon)
        voice, parts = casting(document, voice, cast or {}, voices or {}, dialogue_voice)
        self._script, self._cast, skipped = script_of(
            self._path,
            document.blocks,
            voice,
            parts,
            self._lexicon,
            pauses or Pauses(),
            unreadable=document.unreadable,
            folder=self._path.parent,
        )
        self._unreadable = unreadable_option(voice)
        roles = {role.casefold() for role in parts}
        chosen = {part.casefold() for part in (*(cast or ()), *document.cast)}
        if labels.is_play(document.blocks, roles, chosen - {document.dialogue.casefold()}):
            labels.refuse_uncast(self._path, document.blocks, roles, self._script.lines)
        #: What the file holds that is not spoken.
        self.left_out = (*document.left_out, *_as_left_out(skipped))
        every = chapters_of(self._script.lines, self.title)
        #: The chapters that are narrated.
        self.chapters = tuple(every if chapters is None else pick(every, chapters))
        self._every = every
        lexicon_file = None if isinstance(lexicon, Mapping) else lexicon
        #: The files that it reads, which no output may replace.
        self.inputs = Inputs(
            self._path, cover, lexicon_file, self._cast.inputs, self._script.recordings
        )
        self._lines = [line for chapter in self.chapters for line in chapter.lines]
        first = self._lines[0].voice
        asked = "language" in self._cast[first].options and first.language_code
        self._credits = books.Credits(
            album=self.title,
            author=document.author if author is None else author,
            narrator=document.narrator if narrator is None else narrator,
            date=document.date if date is None else date,
            language=asked or document.language or first.language_code or "",
            cover=self._cover(cover, document.cover),
        )
        #: Those that were asked for, which are all that changes in a source that keeps its own.
        self._given = books.Credits(
            album=title or "",
            author=author or "",
            date=date or "",
            cover=None if cover is None else self._credits.cover,
        )

    def preview(self) -> list[dict[str, Any]]:
        """Each piece's `name`, exact `text`, `voice`, the `chapter` it opens and its `pause`.

        One that clips follow has `clips`, and the first may have `clips_before`.
        """
        pieces: list[dict[str, Any]] = [
            {
                "name": line.name,
                "text": line.text,
                "voice": line.voice.name,
                "chapter": line.chapter,
                "pause": line.pause,
                **({"clips": _listed(line.clips)} if line.clips else {}),
            }
            for line in self._lines
        ]
        if clips := self._opening.clips:
            pieces[0]["clips_before"] = _listed(clips)
        return pieces

    def export(self, path: FilePath, *, overwrite: bool = False) -> None:
        """Write the book as Markdown to edit, which is narrated with the same takes.

        Its cover goes beside it. Neither replaces another file without `overwrite`.
        """
        if len(self.chapters) < len(self._every):
            raise InvalidInputError("A script is of the whole book. Pick chapters to narrate it.")
        export(path, self._document, self._credits, self.inputs, overwrite)
        if self._script.recordings and not self._path.parent.samefile(
            Path(path).expanduser().parent
        ):
            warn(f"{path} finds its clips in its own folder. Copy them from {self._path.parent}.")

    def words(self) -> list[Word]:
        """Its names, unknown words and heteronyms, and what a lexicon sets; the commonest first."""
        return list_words(self._lines, self._lexicons, self._credits.language)

    def draft_lexicon(self, words: Sequence[Word]) -> bytes:
        """A YAML file with the book's lexicon, and entries for `words` that count once edited."""
        return draft(words, self._lexicon)

    def audition(
        self, words: Sequence[Word], output: FilePath, job: JobSettings | None = None
    ) -> Summary:
        """Speak each reading of these words into an audio file, in order. No takes are kept."""
        script = audition_script(words)
        if not script.lines:
            raise InvalidInputError("There is no word to say.")
        sample = copy(self)
        sample._script, sample._lines, sample.left_out = script, script.lines, ()
        sample._every = chapters_of(script.lines, self.title)
        sample.chapters = tuple(sample._every)
        with TemporaryDirectory() as folder:
            return sample.narrate(output, replace(job or JobSettings(), folder=folder))

    def narrate(
        self,
        output: FilePath,
        job: JobSettings | None = None,
        *,
        subtitles: Sequence[FilePath] | FilePath = (),
        loudness: float | None = -20,
        edition: Edition | None = None,
    ) -> Summary:
        """Write the whole book, or none of it. Takes that an earlier run stored are reused.

        Args:
            output: The audio file: .wav, .flac, .mp3, .opus, .m4a or .m4b, or an .epub to read
                along with. For an edition with a file for each chapter, their folder.
            job: How the job is run.
            subtitles: The .srt, .vtt and .json files to write. With a file for each chapter, only
                their suffixes.
            loudness: The RMS level of every piece in dBFS. None keeps the model's levels.
            edition: How the files are made.

        Raises:
            UnfinishedJobError: Some pieces failed, or failed their check.
        """
        job = job or JobSettings()
        names = [subtitles] if isinstance(subtitles, str | os.PathLike) else subtitles
        publisher = Publisher(output, names, loudness, edition or Edition())
        outputs = Outputs.of_job(job, self._job_folder(publisher.beside), self._path, self.inputs)
        publisher.name(outputs, with_report=job.checks(self._cast))
        earlier = publisher.claim(outputs, self.chapters, self._every, self.title)
        blocks = self._document.blocks
        publisher.lay_out(self._path, blocks, self.chapters, self._credits, self._given)
        timings: Timings = "wanted" if publisher.subtitles else None
        if ".json" in publisher.subtitles:
            timings = "needed"
        self._confirm(outputs.folder, by_word=timings == "needed")
        with outputs.locked():
            runner = Runner(self._lines, self._cast, outputs.folder, job, timings=timings)
            report, outcomes = runner.make_whole(outputs, publisher.report, self.title)
            count = len(self._every)
            files = publisher.write(outputs, self.chapters, self._credits, self._opening, count)
            stems = {Path(file.path).stem for file in files}
            for stale in (path for path in earlier if path.stem not in stems):
                outputs.remove(stale)
            seconds = sum(file.seconds for file in files)
            summary = runner.summary(publisher.path, report, seconds, outcomes)
            return replace(summary, files=tuple(files), left_out=self.left_out)

    @property
    def _opening(self) -> Script:
        """That which has the silence and the clips before the first line."""
        return self._script if self.chapters[0].number == 1 else Script()

    def _lexicons(self, part: Part) -> list[Lexicon]:
        """The book's, and then the voice's own."""
        own = self._cast[part].plan().options.get("lexicon")
        return [self._lexicon, lexicon_of(own)] if own else [self._lexicon]

    def _confirm(self, folder: JobFolder, *, by_word: bool) -> None:
        """Refuse now what would fail later. A job whose takes are all there needs no engine."""
        if by_word and any(line.voice.word_timings is False for line in self._lines):
            raise InvalidInputError("Subtitles by word need word timings, which are turned off.")
        missing = [line for line in self._lines if not folder.length(line.key)]
        self._cast.confirm(missing, self._unreadable)
        for line in {line.voice: line for line in missing}.values() if by_word else ():
            self._cast.plan(line, word_timings=True)

    def _job_folder(self, output: Path) -> Path:
        """Some chapters' takes are kept under the source's name, where any later run finds them."""
        own, shared = output.with_suffix(".job"), output.with_name(f"{self._path.name}.job")
        is_sample = len(self.chapters) < len(self._every) and output.stem != self._path.stem
        return shared if (is_sample or shared.exists()) and not own.exists() else own

    def _cover(self, given: FilePath | None, own: bytes | None) -> books.Cover | None:
        if given is not None:
            if (path := Path(given).expanduser()).stat().st_size > MAX_COVER:
                raise InvalidInputError(f"{path} is over {MAX_COVER >> 20} MiB.")
            return books.Cover(path.read_bytes())
        try:
            return books.Cover(own) if own else None
        except InvalidInputError as error:
            warn(f"{self._path}: {error} It is left out; --cover names another.")
            return None


def _listed(clips: Sequence[Clip]) -> list[dict[str, Any]]:
    return [{**asdict(clip), "path": str(clip.path)} for clip in clips]


def _as_left_out(places: Sequence[Unreadable]) -> list[LeftOut]:
    passages = tuple(Passage(place.place, place.text) for place in places)
    words = sum(count_words(passage.text) for passage in passages)
    return [LeftOut("unreadable text", words, passages)] if passages else []
