"""The three tasks of a job of shards. Each takes and gives plain data, and may be run twice."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from voicehub import InvalidInputError, NothingToSayError, VoiceHubError
from voicehub.internal import sample_score
from voicehub_narrate.shards.layouts.layout import Spoken
from voicehub_narrate.shards.output import Output, Receipt
from voicehub_narrate.shards.recipe import Recipe
from voicehub_narrate.shards.speaker import Failure, Sample, Speaker
from voicehub_narrate.tables.clips import Row
from voicehub_narrate.tables.scripts import RowScripts, problem_of
from voicehub_voices.internal import digest

#: A row's id, its line and its other cells.
Cells = tuple[str, int, dict[str, Any]]


@dataclass(frozen=True)
class Shard:
    """A run of the table's rows."""

    number: int
    rows: list[Cells]


@dataclass(frozen=True)
class Review:
    """What is known of a shard before any speech."""

    number: int
    #: Of what is said, and in which voices.
    speech: str
    problems: list[tuple[int, str]]
    #: For each row in an invented voice: that voice's key, its lines, and how good a sample it is.
    invented: list[tuple[str, int, int, Cells]]


@dataclass(frozen=True)
class Result:
    receipt: Receipt
    #: The rows and the seconds that an earlier run made.
    reused: int = 0
    reused_seconds: float = 0
    #: Why the worker stopped trying, if it did.
    gave_up: str = ""


class Worker:
    def __init__(self, recipe: Recipe) -> None:
        self._speaker = Speaker(recipe)

    def review(self, shard: Shard) -> Review:
        """Find all that is wrong with the rows, as a small table does."""
        scripts = self._speaker.scripts()
        rows, problems = _rows(shard.rows, scripts)
        if not problems:
            problems += scripts.unconfirmed(rows)
        if not problems:
            problems += _unsayable(rows, scripts)
        invented = [
            (lines[0].voice.key, len(lines), max(sample_score(x.text) for x in lines), cells)
            for row, cells in zip(rows, shard.rows, strict=False)
            if not problems and (lines := row.script.lines)[0].voice.invents_voice
        ]
        return Review(shard.number, _speech(rows), problems, invented)

    def audition(self, key: str, candidates: Sequence[Cells]) -> tuple[str, Sample]:
        """Make the sample of an invented voice."""
        scripts = self._speaker.scripts()
        rows = [scripts.row(name, line, dict(cells)) for name, line, cells in candidates]
        return key, self._speaker.audition(rows, scripts.cast)

    def speak(self, shard: Shard, speech: str, output: Output, run: str) -> Result:
        """Make the rows that the stored shard lacks, and replace it with one that has all."""
        stored = output.receipt(run, shard.number)
        if stored and not stored.failures:
            return Result(stored, stored.done, stored.seconds)
        output.require(run)
        scripts = self._speaker.scripts()
        rows, problems = _rows(shard.rows, scripts)
        if problems or _speech(rows) != speech:
            raise InvalidInputError(
                f"The rows from line {shard.rows[0][1]} are not as they were checked. The table "
                "has changed, or the nodes have different clips, models or versions. "
                + "".join(problem for _, problem in problems[:1])
            )
        # Their ids come from the rows themselves, since another run may have replaced the shard.
        kept = {row.id for row in output.rows(shard.number)} if stored else set()
        missing = [row for row in rows if row.id not in kept]
        made = self._speaker.speak(missing, scripts.cast, lambda v: output.sample(run, v.key))

        def ends() -> Iterator[Spoken | Failure]:
            earlier = (row for row in output.rows(shard.number) if row.id in kept)
            for row in rows:
                end = next(earlier, None) if row.id in kept else next(made)
                if end is None or end.id != row.id:
                    raise InvalidInputError(f"Another run is writing {output.place}. Run it again.")
                yield end

        with closing(made):
            receipt = output.write(run, shard.number, ends())
        reused, seconds = (stored.done, stored.seconds) if stored else (0, 0)
        return Result(receipt, reused, seconds, self._speaker.outages.gave_up)

    def preview(self, shard: Shard) -> tuple[list[dict[str, str]], list[tuple[int, str]]]:
        """Each piece, as `Table.preview` has it, and the problems."""
        rows, problems = _rows(shard.rows, self._speaker.scripts())
        lines = ((row, line) for row in rows for line in row.script.lines)
        return [{"id": row.id, "name": x.name, "text": x.text} for row, x in lines], problems

    def close(self) -> None:
        self._speaker.close()


def _rows(found: Sequence[Cells], scripts: RowScripts) -> tuple[list[Row], list[tuple[int, str]]]:
    rows, problems = [], []
    for name, line, cells in found:
        try:
            rows.append(scripts.row(name, line, dict(cells)))
        except (VoiceHubError, OSError) as error:
            problems.append((line, problem_of(error)))
    return rows, problems


def _unsayable(rows: Sequence[Row], scripts: RowScripts) -> Iterator[tuple[int, str]]:
    """Some models in the process know what they cannot say only once they are loaded."""
    for row in rows:
        for line in row.script.lines if row.voice.model.llm_backend == "native" else ():
            try:
                scripts.cast.plan(line)
            except NothingToSayError:
                continue
            except InvalidInputError as error:
                yield row.line, str(error)


def _speech(rows: Sequence[Row]) -> str:
    return digest(
        [
            [row.id, row.script.lead, [(x.key, x.tempo, x.pause) for x in row.script.lines]]
            for row in rows
        ]
    )
