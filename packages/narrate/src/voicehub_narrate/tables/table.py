"""A table, spoken into a folder with a clip for each row."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from voicehub import InvalidInputError, TTSModel, VoiceHubError
from voicehub.internal import Inputs
from voicehub.plugin import AtomicFile
from voicehub_audio.internal import Conversion
from voicehub_narrate.jobs.outputs import Outputs
from voicehub_narrate.jobs.report import is_report
from voicehub_narrate.jobs.runner import Runner
from voicehub_narrate.jobs.settings import JobSettings
from voicehub_narrate.jobs.summary import Summary, UnfinishedJobError
from voicehub_narrate.script.cast import unreadable_option
from voicehub_narrate.tables import ljspeech
from voicehub_narrate.tables.clips import MANIFEST, REPORT, Clips, Row, folded
from voicehub_narrate.tables.place import Place
from voicehub_narrate.tables.rows import Shape, read_rows
from voicehub_narrate.tables.scripts import RowScripts, problem_of, refuse, row_id
from voicehub_text import Unreadable, UnreadableTextError
from voicehub_text.internal import Lexicon, LexiconSource, settle
from voicehub_voices import Voice


class Table:
    """A CSV, TSV, JSON Lines, Parquet, xlsx or ods file, with every row checked against the model.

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
        if not Place(path).is_local:
            raise InvalidInputError("A table at an address needs --layout webdataset or parquet.")
        self._path = Path(path).expanduser()
        self._default, folder = Voice(model, options or {}), Place(self._path.parent)
        self._scripts = RowScripts(self._default, voices or {}, Lexicon(lexicon), folder)
        self._inputs = Inputs(self._path, None if isinstance(lexicon, Mapping) else lexicon)
        self._cast = self._scripts.cast
        lines: dict[str, int] = {}
        shape = Shape(columns, text_column, ignore_columns, separator, encoding)
        self._rows: list[Row] = []
        errors, unreadable = [], list[Unreadable]()
        for number, (line, cells) in enumerate(read_rows(self._path, shape), 1):
            try:
                name = row_id(cells, number)
                if (first := lines.setdefault(folded(name), line)) != line:
                    raise InvalidInputError(
                        f"the id {name!r} names the same file as that of line {first}."
                    )
                self._rows.append(self._scripts.row(name, line, cells))
            except UnreadableTextError as error:
                unreadable += (replace(p, place=f"line {line}") for p in error.places)
            except (VoiceHubError, OSError) as error:
                errors.append((line, problem_of(error)))
        refuse(self._path, errors)
        settle(unreadable, "error")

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
        inputs = Inputs(self._inputs, self._cast.inputs)
        outputs = Outputs.of_job(job, directory / ".job", self._path, inputs)
        folder = outputs.folder
        clips = Clips(directory, self._rows, metadata, conversion, outputs)
        clips.claim()
        report_path = directory / REPORT
        outputs.claim([report_path] if job.checks(self._cast) else [], is_report)
        unspoken = (row for row in self._rows if not folder.length(row.script.lines[0].key))
        refuse(self._path, self._scripts.unconfirmed(unspoken))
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
                errors.append((row.line, str(error)))
        refuse(self._path, errors)
        return lines
