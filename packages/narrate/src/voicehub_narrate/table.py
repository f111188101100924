"""A table, spoken into a folder of `<id>.wav`."""

from __future__ import annotations

import json
import os
import re
import threading
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from voicehub import InvalidInputError, LLMBackendRequestError, VoiceHubError
from voicehub.options import merge
from voicehub.plugin import AtomicFile, pcm16, wav_header
from voicehub_narrate.cells import Cells
from voicehub_narrate.job.folder import JobFolder
from voicehub_narrate.job.run import Run
from voicehub_narrate.job.settings import JobSettings
from voicehub_narrate.job.summary import Outcome, Summary, UnfinishedJobError
from voicehub_narrate.job.voice import Piece, Speaker, Voice
from voicehub_narrate.lexicon import Lexicon, LexiconSource
from voicehub_narrate.mix import Mix
from voicehub_narrate.reading.rows import column_name, read_rows

if TYPE_CHECKING:
    from voicehub import TTSModel

MANIFEST_FORMAT = 1
_SHOWN = 10
# What any usual file system, or a command that is given the name, would take for something else.
_BAD_ID = re.compile(r'[/\\:*?"<>|]|^[.-]|[. ]$|^(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)', re.I)
_FORMULA_ERROR = re.compile(r"#(?:NAME\?|N/A|(?:VALUE|REF|DIV/0|NUM|NULL|SPILL|ERROR)!)")


@dataclass(frozen=True, slots=True)
class _Row:
    id: str
    line: int
    text: str
    pieces: tuple[Piece, ...]


class Table:
    """A CSV, TSV or JSON Lines file, with every row checked against the model.

    A row's cells replace `options`. Its `voice` may name one of `voices`. Nothing is contacted.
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
    ) -> None:
        self._path = Path(path).expanduser()
        self._default, self._voices = Voice(model, options or {}), voices or {}
        self._lexicon, self._cells = Lexicon(lexicon), Cells(self._path.parent)
        self._speakers: dict[str, Speaker] = {}
        self._lines: dict[str, int] = {}
        self._rows: list[_Row] = []
        ignored, errors = set(map(column_name, ignore_columns)), []
        for number, (line, cells) in enumerate(read_rows(self._path, encoding), 1):
            kept = {name: cell for name, cell in cells.items() if name not in ignored}
            try:
                name = self._id(kept.pop("id", f"{number:04}"), line)
                self._rows.append(self._row(name, line, kept))
            except (VoiceHubError, OSError) as error:
                errors.append((line, error))
        self._refuse(errors)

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
        if not usable or _BAD_ID.search(name):
            raise InvalidInputError(
                f"the id {str(cell)[:40]!r} cannot be a file's name. Use letters, digits, - and _."
            )
        # Some file systems ignore case, and how an accent is composed.
        first = self._lines.setdefault(unicodedata.normalize("NFKC", name).casefold(), line)
        if first != line:
            raise InvalidInputError(f"the id {name!r} names the same file as that of line {first}.")
        return name

    def _row(self, name: str, line: int, cells: dict[str, Any]) -> _Row:
        text = cells.pop("text", None)
        if type(text) not in (str, int, float):
            raise InvalidInputError("it has no text.")
        if _FORMULA_ERROR.fullmatch(text := str(text)):
            raise InvalidInputError(f"its text is a spreadsheet's error, {text}.")
        spoken = self._lexicon.respell(text)
        if (key := json.dumps(cells, sort_keys=True)) not in self._speakers:
            voice = self._default
            if isinstance(cells.get("voice"), str) and cells["voice"] in self._voices:
                voice = self._voices[cells.pop("voice")]
            own = self._cells.options(cells, voice.model.support)
            voice = Voice(voice.model, merge([voice.options, own]))
            self._speakers[key] = Speaker(voice, spoken)
        speaker = self._speakers[key]
        texts, turn = [], ""
        for part in speaker.plan(spoken).pieces:
            part_text, turn = speaker.in_turn(part.text.strip(), turn)
            texts.append(part_text)
        written = text if len(texts) == 1 else None
        return _Row(name, line, text, tuple(speaker.piece(part, written) for part in texts))

    def preview(self) -> list[dict[str, Any]]:
        """Each piece's `name` and exact `text`, with the `id` of its row."""
        return [
            {"id": row.id, "name": piece.name, "text": piece.text}
            for row in self._rows
            for piece in row.pieces
        ]

    def speak(self, output: str | os.PathLike[str], job: JobSettings | None = None) -> Summary:
        """Write each row that can be made, and `manifest.json`; then raise if any could not."""
        job, directory = job or JobSettings(), Path(output).expanduser()
        if directory.exists() and not directory.is_dir():
            raise InvalidInputError(f"{directory} is a file. The output of a table is a folder.")
        AtomicFile(manifest := directory / "manifest.json")
        folder = JobFolder(Path(job.folder or directory / ".job").expanduser())
        self._confirm(directory, folder)
        with folder.locked():
            pieces = [piece for row in self._rows for piece in row.pieces]
            run = Run(pieces, folder, job, {row.id: row.pieces for row in self._rows})
            manifest.unlink(missing_ok=True)  # it must never describe an earlier run's files
            writer = _Writer(self._rows, run, folder, directory)
            run.make(writer.on_piece)
            outcomes = [writer.outcomes[row.id] for row in self._rows]
            entries = [_entry(row, writer.outcomes[row.id]) for row in self._rows]
            report = run.report(directory / "report.html", self._path.name)
            folder.write_json(manifest, {"format": MANIFEST_FORMAT, "rows": entries})
        problems = [outcome for outcome in outcomes if outcome.status != "done"]
        seconds = sum(outcome.seconds for outcome in outcomes)
        summary = run.summary(directory, report, seconds, problems)
        if problems:
            raise UnfinishedJobError(summary, "row")
        return summary

    def _confirm(self, directory: Path, folder: JobFolder) -> None:
        """The checks that need the output's place, or an answer from the engine."""
        errors: list[tuple[int, Exception]] = []
        answers: dict[Speaker, Exception | None] = {}
        inputs, place = {self._path.resolve(), *self._cells.clips}, directory.resolve()
        if place / "manifest.json" in inputs:
            raise InvalidInputError(f"The manifest would replace {self._path}. Use another folder.")
        for row in self._rows:
            piece = row.pieces[0]
            if piece.speaker not in answers and not folder.length(piece.key):
                answers[piece.speaker] = None
                try:
                    piece.speaker.confirm(piece.text)
                except VoiceHubError as error:
                    if isinstance(error, LLMBackendRequestError):
                        raise
                    answers[piece.speaker] = error
            if refusal := answers.get(piece.speaker):
                errors.append((row.line, refusal))
            if (path := place / f"{row.id}.wav") in inputs or path.is_dir():
                problem = f"{path} is a folder or a clip, and would be replaced. Use another id."
                errors.append((row.line, InvalidInputError(problem)))
        self._refuse(errors)


class _Writer:
    """Writes each row as soon as its last piece is there."""

    def __init__(self, rows: Sequence[_Row], run: Run, folder: JobFolder, directory: Path) -> None:
        self.outcomes: dict[str, Outcome] = {}
        self._run, self._folder, self._directory = run, folder, directory
        self._lock = threading.Lock()
        self._missing: dict[str, int] = {}
        self._rows: defaultdict[str, list[_Row]] = defaultdict(list)
        for row in rows:
            self._missing[row.id] = len(keys := {piece.key for piece in row.pieces})
            for key in keys:
                self._rows[key].append(row)

    def on_piece(self, piece: Piece) -> None:
        for row in self._rows[piece.key]:
            with self._lock:
                self._missing[row.id] -= 1
                if self._missing[row.id]:
                    continue
            self.outcomes[row.id] = self._write(row)

    def _write(self, row: _Row) -> Outcome:
        path = self._directory / f"{row.id}.wav"
        problems = [found for found in map(self._run.outcome, row.pieces) if found.status != "done"]
        if problems:
            path.unlink(missing_ok=True)  # an earlier run's, of other words or unchecked
            worst = max(problems, key=lambda outcome: outcome.status == "failed")
            return Outcome(row.id, row.text, worst.status, 0, worst.problem, worst.heard)
        mix = Mix(self._folder, [(piece, 0) for piece in row.pieces])
        data = wav_header(mix.rate, 2 * mix.length) + b"".join(map(pcm16, mix.blocks()))
        if not _holds(path, data):
            with self._folder.writing(path) as file:
                file.write(data)
        return Outcome(row.id, row.text, "done", mix.length / mix.rate)


def _holds(path: Path, data: bytes) -> bool:
    with suppress(OSError):
        return path.lstat().st_size == len(data) and path.read_bytes() == data
    return False


def _entry(row: _Row, outcome: Outcome) -> dict[str, Any]:
    fields = asdict(outcome)
    file = f"{row.id}.wav" if outcome.status == "done" else None
    return {"id": fields.pop("name"), "line": row.line, "file": file, **fields}
