"""A document, narrated into one audio file."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

from voicehub import InvalidInputError, VoiceHubError
from voicehub.options import merge
from voicehub.plugin import AtomicFile
from voicehub_audio import books
from voicehub_narrate import subtitles as captions
from voicehub_narrate.job.folder import JobFolder
from voicehub_narrate.job.run import Run
from voicehub_narrate.job.settings import JobSettings
from voicehub_narrate.job.summary import Summary, UnfinishedJobError
from voicehub_narrate.job.voice import Speaker, Voice
from voicehub_narrate.lexicon import Lexicon, LexiconSource
from voicehub_narrate.mix import Mix
from voicehub_narrate.reading.documents import read_document
from voicehub_narrate.script import Pauses, Script, without_tags

if TYPE_CHECKING:
    from voicehub import TTSModel

FilePath = str | os.PathLike[str]


class Book:
    """A text, Markdown or EPUB file, read and checked against the model. Nothing is contacted.

    `cast` gives a part of the script a `Voice`, or the name of one of the model's own voices.
    """

    def __init__(
        self,
        path: FilePath,
        model: TTSModel,
        options: Mapping[str, Any] | None = None,
        *,
        cast: Mapping[str, Voice | str] | None = None,
        lexicon: LexiconSource = None,
        pauses: Pauses | None = None,
        raw: bool = False,
        encoding: str | None = None,
    ) -> None:
        self._path = Path(path).expanduser()
        self._narrator, self._cast = Voice(model, options or {}), cast or {}
        self._names = {name.casefold(): name for name in self._cast}
        self._speakers: dict[str | None, Speaker] = {}
        document = read_document(self._path, raw=raw, encoding=encoding)
        self.title = without_tags(document.title) or self._path.stem
        self._script = Script(self._speaker, self._names, Lexicon(lexicon), pauses or Pauses())
        try:
            for block in document.blocks:
                self._script.add(block)
            self._script.finish()
        except VoiceHubError as error:
            raise type(error)(f"{self._path}: {error}") from None

    def _speaker(self, name: str | None, text: str) -> Speaker:
        name = name and self._names.get(name.casefold(), name)
        if name not in self._speakers:
            voice = self._narrator if name is None else self._cast.get(name, name)
            if isinstance(voice, str):
                options = merge([self._narrator.options, {"voice": voice}])
                voice = Voice(self._narrator.model, options)
            self._speakers[name] = Speaker(voice, text)
        return self._speakers[name]

    def preview(self) -> list[dict[str, Any]]:
        """Each piece's `name`, exact `text`, `voice`, the `chapter` it opens and its `pause`."""
        return [
            {
                "name": line.piece.name,
                "text": line.piece.text,
                "voice": line.voice,
                "chapter": line.chapter,
                "pause": line.pause,
            }
            for line in self._script.lines
        ]

    def narrate(
        self,
        output: FilePath,
        job: JobSettings | None = None,
        *,
        subtitles: Sequence[FilePath] | FilePath = (),
        loudness: float | None = -20,
    ) -> Summary:
        """Write the whole book, or raise `UnfinishedJobError` and write none of it.

        `loudness` is the level of every piece in dBFS; None leaves each as the model made it.
        """
        job = job or JobSettings()
        if loudness is not None and not -60 <= loudness <= 0:
            raise InvalidInputError(f"loudness must be from -60 to 0 dB, not {loudness}.")
        path = self._writable(output, books.SUFFIXES)
        names = [subtitles] if isinstance(subtitles, str | os.PathLike) else subtitles
        captioned = [self._writable(name, captions.SUFFIXES) for name in names]
        lines = self._script.lines
        folder = JobFolder(Path(job.folder or path.with_suffix(".job")).expanduser())
        # A job whose takes are all there needs no engine.
        missing = (line.piece for line in lines if not folder.length(line.piece.key))
        for speaker, text in {piece.speaker: piece.text for piece in missing}.items():
            speaker.confirm(text)
        with folder.locked():
            run = Run([line.piece for line in lines], folder, job)
            run.make()
            report = run.report(path.with_suffix(".report.html"), self.title)
            if problems := [outcome for _, outcome in run.problems()]:
                seconds = sum(folder.seconds(line.piece.key) for line in lines)
                raise UnfinishedJobError(run.summary(None, report, seconds, problems), "piece")
            parts = [(line.piece, line.pause) for line in lines]
            mix = Mix(folder, parts, lead=self._script.lead, loudness=loudness)
            # Through a link, as `open` would write. The audio appears last.
            with folder.writing(path.resolve()) as file:
                books.write_book(
                    file,
                    path.suffix.lower(),
                    mix.blocks(),
                    mix.rate,
                    title=self.title,
                    chapters=self._chapters(mix),
                )
                for name in captioned:
                    with folder.writing(name.resolve()) as cue_file:
                        cues = captions.subtitles(self._cues(mix), name.suffix.lower())
                        cue_file.writelines(cue.encode() for cue in cues)
            return run.summary(path, report, mix.length / mix.rate, ())

    def _writable(self, name: FilePath, suffixes: Sequence[str]) -> Path:
        path = Path(name).expanduser()
        if path.suffix.lower() not in suffixes:
            raise InvalidInputError(f"Cannot write {str(name)!r}. Use {', '.join(suffixes)}.")
        if path.exists() and path.samefile(self._path):
            raise InvalidInputError(f"{path} is the text that is being read. Name another file.")
        AtomicFile(path)
        return path

    def _chapters(self, mix: Mix) -> list[books.Chapter]:
        lines = self._script.lines
        if not any(line.chapter for line in lines):
            return []
        starts = [(lines[0].chapter or self.title, 0)] + [
            (line.chapter, start)
            for line, (start, _) in zip(lines[1:], mix.spans[1:], strict=True)
            if line.chapter
        ]
        return [
            books.Chapter(title, start / mix.rate, end / mix.rate)
            for (title, start), (_, end) in pairwise([*starts, ("", mix.length)])
        ]

    def _cues(self, mix: Mix) -> Iterator[captions.Cue]:
        for line, (start, end) in zip(self._script.lines, mix.spans, strict=True):
            tag, text = line.piece.speaker.turn_tag, line.piece.written
            yield (
                start / mix.rate,
                end / mix.rate,
                without_tags(tag.sub(" ", text) if tag else text),
            )
