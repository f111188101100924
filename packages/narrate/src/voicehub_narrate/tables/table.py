"""A table, spoken into a folder with a clip for each row."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from voicehub import InvalidInputError, LLMBackendRequestError, TTSModel, VoiceHubError
from voicehub.internal import Inputs, canonical, merge
from voicehub.plugin import AtomicFile
from voicehub_audio.internal import Conversion
from voicehub_narrate.jobs.folder import JobFolder
from voicehub_narrate.jobs.outputs import Outputs
from voicehub_narrate.jobs.report import is_report
from voicehub_narrate.jobs.runner import Runner
from voicehub_narrate.jobs.settings import JobSettings
from voicehub_narrate.jobs.summary import Summary, UnfinishedJobError
from voicehub_narrate.script.cast import Cast, unreadable_option
from voicehub_narrate.script.lines import Line, Part, Script
from voicehub_narrate.tables import ljspeech
from voicehub_narrate.tables.cells import row_options
from voicehub_narrate.tables.clips import MANIFEST, REPORT, Clips, Row, folded
from voicehub_narrate.tables.rows import Shape, read_rows
from voicehub_text import Unreadable, UnreadableTextError
from voicehub_text.internal import Excerpt, Lexicon, LexiconSource, settle
from voicehub_voices import StoredVoice, Voice

_SHOWN = 10
#: In seconds, as for one call. A row's clip is made in memory.
_MOST_SILENCE = 600
#: With one of these, a row replaces the default voice.
_SPEAKERS = ("voice", "reference_audio", "references", "speaker_embedding")
# Names that a common file system reserves, or that a command would read as a flag.
_BAD_NAME = re.compile(r'(?i)[\\:*?"<>|]|^$|^[.-]|[. ]$|^(con|prn|aux|nul|(com|lpt)[\d¹²³])(\.|$)')
_FORMULA_ERROR = re.compile(r"#(?:NAME\?|N/A|(?:VALUE|REF|DIV/0|NUM|NULL|SPILL|ERROR)!)")


class Table:
    """A CSV, TSV, JSON Lines, xlsx or ods file, with every row checked against the model.

    Making one contacts no engine.

    Args:
        path: The file. It needs a column called text, unless it is a known data set's list.
        model: The model of every row that names none of `voices`.
        options: The default options. A row's cells replace them.
        voices: The voices that a row's `voice` cell may name.
        lexicon: Respellings, as a mapping or a YAML or JSON file.
        ignore_columns: The columns that are not options.
        encoding: The file's text encoding. By default it is detected.
        columns: The columns' names, for a file with no header. `-` skips one.
        text_column: The column to speak, if it is not called text.
        separator: The character between cells. By default it is detected.

    Raises:
        InvalidInputError: The file or some rows are wrong. Its notes list further rows.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        model: TTSModel,
        options: Mapping[str, Any] | None = None,
        *,
        voices: Mapping[str, Voice] | None = None,
        lexicon: LexiconSource = None,
        ignore_columns: Collection[str] = (),
        encoding: str | None = None,
        columns: Sequence[str] | None = None,
        text_column: str | None = None,
        separator: str | None = None,
    ) -> None:
        self._path = Path(path).expanduser()
        self._default, self._voices = Voice(model, options or {}), voices or {}
        self._lexicon = Lexicon(lexicon)
        self._inputs = Inputs(self._path, None if isinstance(lexicon, Mapping) else lexicon)
        self._cast = Cast()
        self._parts: dict[str, Part] = {}
        self._lines: dict[str, int] = {}
        shape = Shape(columns, text_column, ignore_columns, separator, encoding)
        self._rows: list[Row] = []
        errors, unreadable = [], list[Unreadable]()
        for number, (line, cells) in enumerate(read_rows(self._path, shape), 1):
            try:
                name = self._id(cells.pop("id", f"{number:04}"), line)
                self._rows.append(self._row(name, line, cells))
            except UnreadableTextError as error:
                unreadable += (replace(p, place=f"line {line}") for p in error.places)
            except (VoiceHubError, OSError) as error:
                errors.append((line, error))
        self._refuse(errors)
        settle(unreadable, "error")

    def _refuse(self, errors: Iterable[tuple[int, Exception]]) -> None:
        """One error for all of the rows, with each different problem told once."""
        lines = defaultdict(list)
        for line, error in errors:
            name = getattr(error, "filename", None)
            lines[f"{getattr(error, 'strerror', '')}: {name}" if name else str(error)].append(line)
        problems = [
            f"{self._path}, line {first}{f' and {len(more)} more' if more else ''}: {problem}"
            for problem, (first, *more) in lines.items()
        ]
        if problems:
            refusal = InvalidInputError(problems[0])
            for problem in problems[1:_SHOWN]:
                refusal.add_note(problem)
            if len(problems) > _SHOWN:
                refusal.add_note(f"... and {len(problems) - _SHOWN} more.")
            raise refusal

    def _id(self, cell: Any, line: int) -> str:
        name = re.sub(r"(?i)\.wav$", "", str(cell).strip())
        usable = type(cell) in (str, int) and name.isprintable() and 0 < len(name.encode()) <= 200
        if not usable or any(map(_BAD_NAME.search, name.split("/"))):
            raise InvalidInputError(
                f"the id {str(cell)[:40]!r} cannot be a file's name. Use letters, digits, - and _, "
                "and / after a subfolder."
            )
        first = self._lines.setdefault(folded(name), line)
        if first != line:
            raise InvalidInputError(f"the id {name!r} names the same file as that of line {first}.")
        return name

    def _row(self, name: str, line: int, cells: dict[str, Any]) -> Row:
        text = cells.pop("text", None)
        if type(text) not in (str, int, float):
            raise InvalidInputError("it has no text.")
        if _FORMULA_ERROR.fullmatch(text := str(text)):
            raise InvalidInputError(f"its text is a spreadsheet's error, {text}.")
        part, script, turn = self._part(cells), Script(), ""
        voice = self._cast[part]
        excerpt = Excerpt(text, lexicon=self._lexicon) if self._lexicon else text
        for piece in voice.plan(excerpt).pieces:
            if piece.pause:
                script.add_pause(piece.pause)
            else:
                script.lines.append(Line(part, piece, turn=turn))
                turn = script.lines[-1].next_turn
        if not script.lines:
            raise InvalidInputError("it has a pause, and nothing to say.")
        if script.lead + sum(each.pause for each in script.lines) > _MOST_SILENCE:
            raise InvalidInputError(f"its pauses add up to more than {_MOST_SILENCE} s.")
        return Row(name, line, text, voice, script)

    def _part(self, cells: dict[str, Any]) -> Part:
        """Rows with the same options share one."""
        if (name := json.dumps(cells, sort_keys=True)) not in self._parts:
            voice = self._default
            if is_named := isinstance(cells.get("voice"), str) and cells["voice"] in self._voices:
                voice = self._voices[cells.pop("voice")]
            own = row_options(cells, voice.model.support, self._path.parent)
            has_clip = "reference_audio" in canonical(voice.options)
            if has_clip and (is_named or own.keys().isdisjoint(_SPEAKERS)):
                StoredVoice.check_beside(own)
            voice = Voice(voice.model, merge([voice.options, own]))
            self._parts[name] = self._cast.add(name, voice)
        return self._parts[name]

    @property
    def rows(self) -> Sequence[Row]:
        """The rows, in the file's order."""
        return self._rows

    def preview(self) -> list[dict[str, Any]]:
        """Each piece's `name` and exact `text`, with the `id` of its row."""
        return [
            {"id": row.id, "name": line.name, "text": line.text}
            for row in self._rows
            for line in row.script.lines
        ]

    def speak(
        self,
        output: str | os.PathLike[str],
        job: JobSettings | None = None,
        *,
        layout: Literal["flat", "ljspeech"] = "flat",
        format: str = "wav",
        sample_rate: int | None = None,
        loudness: float | None = None,
    ) -> Summary:
        """Write a clip for each row that can be made, and `manifest.json`, into `output`.

        Args:
            output: The folder.
            job: How the job is run.
            layout: "ljspeech" puts the clips in `wavs/`, and lists them in `metadata.csv`.
            format: And the clips' suffix: wav, flac, mp3, opus, aac, pcm, ulaw or alaw.
            sample_rate: By default the model's, but 22,050 for ljspeech and 24,000 for pcm.
            loudness: That of every clip, in LUFS. None keeps the model's levels.

        Raises:
            UnfinishedJobError: Some rows failed, or failed their check. The others are written.
        """
        job, directory = job or JobSettings(), Path(output).expanduser()
        if directory.exists() and not directory.is_dir():
            raise InvalidInputError(f"{directory} is a file. The output of a table is a folder.")
        if layout not in ("flat", "ljspeech"):
            raise InvalidInputError(f"layout must be flat or ljspeech, not {layout!r}.")
        conversion = Conversion(format, sample_rate, loudness)
        if layout == "ljspeech" and format != "wav":
            raise InvalidInputError(f"The ljspeech layout has WAV files, and not {format}.")
        metadata = self._metadata_lines() if layout == "ljspeech" else {}
        AtomicFile(directory / MANIFEST)
        folder = JobFolder(Path(job.folder or directory / ".job").expanduser())
        inputs = Inputs(self._inputs, job.inputs, self._cast.inputs)
        outputs = Outputs(folder, self._path, inputs, job.overwrite)
        clips = Clips(directory, self._rows, metadata, conversion, outputs)
        clips.claim()
        report_path = directory / REPORT
        outputs.claim([report_path] if job.checks(self._cast) else [], is_report)
        self._confirm(folder)
        groups = {row.id: row.script.lines for row in self._rows}
        lines = [line for group in groups.values() for line in group]
        missing = (line for line in lines if not folder.length(line.key))
        self._cast.screen(missing, unreadable_option(self._default))
        with outputs.locked():
            runner = Runner(lines, self._cast, folder, job, groups)
            outcomes = clips.write(runner)
            report = runner.report(outputs, report_path, self._path.name)
        seconds = sum(outcome.seconds for outcome in outcomes)
        summary = runner.summary(directory, report, seconds, outcomes)
        if summary.problems:
            raise UnfinishedJobError(summary, "row")
        return summary

    def _metadata_lines(self) -> dict[str, str]:
        lines, errors = {}, []
        for row in self._rows:
            try:
                lines[row.id] = ljspeech.metadata_line(row.id, row.text, row.spoken)
            except InvalidInputError as error:
                errors.append((row.line, error))
        self._refuse(errors)
        return lines

    def _confirm(self, folder: JobFolder) -> None:
        """Refuse rows whose voice the engine lacks."""
        errors: list[tuple[int, Exception]] = []
        answers: dict[Part, Exception | None] = {}
        for row in self._rows:
            line = row.script.lines[0]
            if line.voice not in answers and not folder.length(line.key):
                answers[line.voice] = None
                try:
                    self._cast.plan(line).confirm()
                except VoiceHubError as error:
                    if isinstance(error, LLMBackendRequestError):
                        raise
                    answers[line.voice] = error
            if refusal := answers.get(line.voice):
                errors.append((row.line, refusal))
        self._refuse(errors)
