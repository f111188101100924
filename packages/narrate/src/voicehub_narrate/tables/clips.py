"""A table's output folder: a clip for each row, and the lists that describe them."""

import os
import threading
import unicodedata
import wave
import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import soxr

from voicehub import InvalidInputError
from voicehub.plugin import Audio, wav_header
from voicehub_audio.internal import FORMATS, Conversion
from voicehub_narrate.jobs.folder import as_json, read_json
from voicehub_narrate.jobs.outputs import Outputs
from voicehub_narrate.jobs.runner import Runner
from voicehub_narrate.jobs.summary import Outcome
from voicehub_narrate.publishing.mix import Mix
from voicehub_narrate.script.lines import Line, Script
from voicehub_narrate.tables import ljspeech
from voicehub_voices import Voice

MANIFEST, MANIFEST_FORMAT = "manifest.json", 1
REPORT = "report.html"
_ENTRY = {"id", "line", "file", "text", "status", "seconds"}


@dataclass(frozen=True, slots=True)
class Row:
    """One checked row of a table."""

    id: str
    line: int
    text: str
    voice: Voice
    script: Script

    @property
    def spoken(self) -> str:
        """The text as the model is given it."""
        return " ".join(line.text for line in self.script.lines)


class Clips:
    """Writes each row as soon as its last line is there.

    `metadata` has each row's line of metadata.csv, by its id; it is empty in the flat layout.
    """

    def __init__(
        self,
        directory: Path,
        rows: Sequence[Row],
        metadata: Mapping[str, str],
        conversion: Conversion,
        outputs: Outputs,
    ) -> None:
        self._directory, self._metadata_lines, self._conversion = directory, metadata, conversion
        self._folder, self._outputs = outputs.folder, outputs
        self._prefix = f"{ljspeech.CLIPS}/" if metadata else ""
        self._rows = {directory / self._name(row): row for row in rows}
        self._manifest, self._metadata = directory / MANIFEST, directory / ljspeech.METADATA
        self._lists = [self._manifest, self._metadata] if metadata else [self._manifest]
        #: The rows of an earlier run's manifest that have a file.
        self._listed: dict[Path, Mapping[str, Any]] = {}
        self._checksums: dict[str, int] = {}

    def _name(self, row: Row) -> str:
        return f"{self._prefix}{row.id}.{self._conversion.format}"

    def claim(self) -> None:
        """Refuse to go on if a file that is to be written is someone else's."""
        self._check_subfolders()
        self._listed = {
            self._directory / entry["file"]: entry
            for entry in _entries(self._manifest)
            if _names_its_clip(entry)
        }
        self._outputs.claim([*self._lists, *self._rows], self._looks_own)
        for path in self._listed:  # the new manifest forgets rows that have left the table
            self._outputs.recognise(path, self._looks_own)

    def _check_subfolders(self) -> None:
        root = self._directory / self._prefix
        files = {
            folded(str(path)) for path in (*self._lists, self._directory / REPORT, *self._rows)
        }
        rows = {root / p: row for row in self._rows.values() for p in Path(row.id).parents[:-1]}
        for folder, row in rows.items():
            if folded(str(folder)) in files or (os.path.lexists(folder) and not folder.is_dir()):
                problem = "is a file"
            elif not folder.resolve().is_relative_to(root.resolve()):
                problem = "is a link that leads out of the output"
            else:
                continue
            raise InvalidInputError(
                f"The id {row.id!r} on line {row.line} needs the folder {folder}, which {problem}."
            )

    def _looks_own(self, path: Path) -> bool:
        if path == self._manifest:
            return bool(_entries(path))
        if path == self._metadata:
            names = [line.partition(b"|")[0] for line in path.read_bytes().splitlines()]
            listed = [str(entry["id"]).encode(errors="replace") for entry in self._listed.values()]
            return bool(listed) and names == listed
        if self._folder.has_copy_of(path):
            return True
        row, entry = self._rows.get(path), self._listed.get(path)
        if entry and entry.get("crc32") == zlib.crc32(path.read_bytes()):
            return True
        if row and all(self._folder.length(line.key) for line in row.script.lines):
            return _holds(path, self._clip(row, Conversion())[0])  # as it was before any record
        return bool(entry and "crc32" not in entry and _lasts(path, entry["seconds"]))

    def write(self, runner: Runner) -> list[Outcome]:
        """Make the run, and write all that comes of it. Returns how each row ended."""
        for path in self._lists:
            self._outputs.remove(path)  # it must never describe an earlier run's files
        lock, ended = threading.Lock(), {}
        missing = {
            path: {line.key for line in row.script.lines} for path, row in self._rows.items()
        }
        users = defaultdict(list)
        for path, keys in missing.items():
            for key in keys:
                users[key].append(path)

        def on_line(line: Line) -> None:
            for path in users[line.key]:
                with lock:
                    missing[path].remove(line.key)
                    if missing[path]:
                        continue
                ended[path] = self._write_row(path, runner)

        runner.make(on_line)
        outcomes = [ended[path] for path in self._rows]
        if self._metadata_lines:
            done = (outcome.name for outcome in outcomes if outcome.status == "done")
            with self._outputs.writing(self._metadata) as file:
                file.writelines(self._metadata_lines[name].encode() for name in done)
        entries = list(map(self._entry, self._rows.values(), outcomes))
        with self._outputs.writing(self._manifest) as file:
            file.write(as_json({"format": MANIFEST_FORMAT, "rows": entries}))
        return outcomes

    def _write_row(self, path: Path, runner: Runner) -> Outcome:
        row = self._rows[path]
        outcomes = [runner.outcome(line) for line in row.script.lines]
        warned = tuple(dict.fromkeys(text for outcome in outcomes for text in outcome.warnings))
        if problems := [outcome for outcome in outcomes if outcome.status != "done"]:
            self._outputs.remove(path)  # an earlier run's file has other words, or is unchecked
            worst = max(problems, key=lambda outcome: outcome.status == "failed")
            return Outcome(row.id, row.text, worst.status, 0, worst.problem, worst.heard, warned)
        try:
            data, seconds = self._clip(row, self._conversion)
        except InvalidInputError as error:
            self._outputs.remove(path)
            return Outcome(row.id, row.text, "failed", problem=str(error), warnings=warned)
        self._checksums[row.id] = zlib.crc32(data)
        if not _holds(path, data):
            with self._outputs.writing(path) as file:
                file.write(data)
        return Outcome(row.id, row.text, "done", seconds, warnings=warned)

    def _clip(self, row: Row, conversion: Conversion) -> tuple[bytes, float]:
        """Its file, and the seconds that it lasts."""
        mix = Mix(self._folder, row.script.lines, lead=row.script.lead)
        samples = np.concatenate(list(mix.blocks()))
        rate = (
            ljspeech.SAMPLE_RATE
            if self._metadata_lines and not conversion.sample_rate
            else mix.rate
        )
        if rate != mix.rate:
            samples = soxr.resample(samples, mix.rate, rate)
        return conversion.encode(conversion.apply(Audio(samples, rate))), mix.length / mix.rate

    def _entry(self, row: Row, outcome: Outcome) -> dict[str, Any]:
        fields = asdict(outcome) | {"crc32": self._checksums.get(row.id)}
        file = self._name(row) if outcome.status == "done" else None
        return {"id": fields.pop("name"), "line": row.line, "file": file, **fields}


def folded(name: str) -> str:
    """Some file systems ignore case, and how an accent is composed."""
    return unicodedata.normalize("NFKC", name).casefold()


def _names_its_clip(entry: Mapping[str, Any]) -> bool:
    stem, _, format = str(entry["file"]).rpartition(".")
    return format in FORMATS and stem in (entry["id"], f"{ljspeech.CLIPS}/{entry['id']}")


def _entries(manifest: Path) -> list[dict[str, Any]]:
    """The rows of a manifest; none if the file is anything else."""
    found = read_json(manifest)
    rows = found.get("rows") if found.get("format") == MANIFEST_FORMAT else None
    if isinstance(rows, list) and all(isinstance(r, dict) and r.keys() >= _ENTRY for r in rows):
        return rows
    return []


def _lasts(path: Path, seconds: float) -> bool:
    """Whether it is a plain WAV file of this length, to the sample. Old manifests tell no more."""
    with suppress(wave.Error, EOFError, TypeError), wave.open(str(path)) as file:
        samples, rate = file.getnframes(), file.getframerate()
        plain = path.stat().st_size == len(wav_header(rate, 0)) + 2 * samples
        return bool(plain and abs(samples - seconds * rate) <= 1)
    return False


def _holds(path: Path, data: bytes) -> bool:
    with suppress(OSError):
        return path.lstat().st_size == len(data) and path.read_bytes() == data
    return False
