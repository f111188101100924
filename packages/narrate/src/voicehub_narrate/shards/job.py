"""A job of shards: count the rows, review them all, settle the plan, and speak what is missing."""

import logging
import math
import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from voicehub import InvalidInputError, LLMBackendRequestError
from voicehub_audio.internal import Conversion
from voicehub_narrate.jobs.progress import Progress
from voicehub_narrate.shards.census import MOST_PROBLEMS, InventedVoices, count_rows, shards_of
from voicehub_narrate.shards.output import Output, Receipt
from voicehub_narrate.shards.pool import Pool
from voicehub_narrate.shards.speaker import Failure
from voicehub_narrate.shards.worker import Shard, Worker
from voicehub_narrate.tables.place import Place
from voicehub_narrate.tables.rows import Shape
from voicehub_narrate.tables.scripts import refuse
from voicehub_voices.internal import digest

#: By default a table is this many shards, so that a short one keeps several workers busy too.
_SHARDS, _LEAST_ROWS, _MOST_ROWS = 100, 10, 1000
_READERS = 32

_log = logging.getLogger("voicehub.narrate")

Shards = Callable[[], Iterator[Shard]]


@dataclass
class Totals:
    """The whole output, with what earlier runs made."""

    output: str
    #: The file that lists the rows that failed.
    failures: str
    rows: int
    done: int = 0
    failed: int = 0
    #: Of the rows that are done, those that an earlier run made, and those with warnings.
    reused: int = 0
    warned: int = 0
    shards: int = 0
    audio_seconds: float = 0
    #: Of the speech alone, and not of the checks before it.
    wall_seconds: float = 0

    def add(self, receipt: Receipt) -> None:
        self.done += receipt.done
        self.failed += len(receipt.failures)
        self.warned += receipt.warned
        self.shards += bool(receipt.done)
        self.audio_seconds += receipt.seconds


class ShardJob:
    """Making one reads the table, and refuses what it can with no worker. It writes nothing."""

    def __init__(
        self,
        table: Place,
        shape: Shape,
        output: Place,
        layout: str,
        conversion: Conversion,
        shard_rows: int | None = None,
    ) -> None:
        if shard_rows is not None and not 1 <= shard_rows <= 100_000:
            raise InvalidInputError(f"--shard-rows must be from 1 to 100000, not {shard_rows}.")
        if f"{output}/".startswith(f"{table}/"):
            raise InvalidInputError(f"{output} is in the table. Name another output.")
        self._table, self._output = table, Output(output, layout, conversion.format)
        self._expected: dict[str, Any] = {"layout": layout, "audio": asdict(conversion)}
        stored = self._output.plan(**self._expected) or {}
        self._rows, content = count_rows(table, shape)
        usual = min(max(math.ceil(self._rows / _SHARDS), _LEAST_ROWS), _MOST_ROWS)
        size = shard_rows or stored.get("shard_rows") or usual
        self._expected |= {"table": content, "shard_rows": size}
        self._output.plan(**self._expected)
        self._shards: Shards = partial(shards_of, table, shape, size)
        self._count = math.ceil(self._rows / size)

    def run(self, pool: Pool, on_progress: Callable[[Progress], object]) -> Totals:
        _log.info("Checking %s rows, before any is spoken.", f"{self._rows:,}")
        with closing(InventedVoices()) as invented:
            speech = self._review(pool, invented)
            self._expected["speech"] = digest(speech)
            plan = self._output.plan(**self._expected) or self._begin(pool, invented)
        if self._output.count_samples(plan["run"]) < plan["samples"]:
            raise InvalidInputError(
                f"{self._output.place} has lost the sample of an invented voice, so new rows would "
                "not sound like the others. Put it back, or name another output."
            )
        return self._speak(pool, plan["run"], speech, on_progress)

    def _review(self, pool: Pool, invented: InventedVoices) -> list[str]:
        """Refuse rows that are wrong. Returns each shard's `Review.speech`."""
        speech, problems = [""] * self._count, []
        tasks = partial(_to_review, self._shards, self._count)
        with closing(pool.map(Worker.review, tasks, self._count)) as reviews:
            for review in reviews:
                speech[review.number] = review.speech
                invented.add(review.invented)
                problems += review.problems
                if len(problems) >= MOST_PROBLEMS:
                    break
        refuse(self._table, sorted(problems))
        return speech

    def _begin(self, pool: Pool, invented: InventedVoices) -> dict[str, Any]:
        """Store the samples, and then the plan that names them. Of two runs, one plan stands."""
        # Without samples, two runs of one job make the same plan, and need no winner.
        run = os.urandom(16).hex() if (voices := invented.shared()) else digest(self._expected)
        if voices:
            with closing(pool.map(Worker.audition, partial(iter, voices), len(voices))) as samples:
                for key, sample in samples:
                    self._output.store_sample(run, key, sample)
        plan = {**self._expected, "rows": self._rows, "run": run, "samples": len(voices)}
        if not self._output.plan(**self._expected):
            self._output.begin(plan)
        return self._output.plan(**self._expected) or plan

    def _speak(
        self, pool: Pool, run: str, speech: list[str], on_progress: Callable[[Progress], object]
    ) -> Totals:
        output, start, reused_seconds = self._output, time.monotonic(), 0.0
        totals = Totals(str(output.place), str(output.failures), self._rows)
        #: The shards with failures. Only one that was not written needs its receipt held.
        failing: dict[int, Receipt | None] = {}
        output.failures.remove()  # it must never describe an earlier run's shards
        on_progress(Progress(0, self._rows, 0, None, None))
        tasks = partial(_to_speak, self._shards, speech, output, run)
        with closing(pool.map(Worker.speak, tasks, self._count)) as results:
            for result in results:
                if result.gave_up:
                    raise LLMBackendRequestError(f"{result.gave_up} Run it again to resume.")
                totals.add(receipt := result.receipt)
                totals.reused += result.reused
                reused_seconds += result.reused_seconds
                if receipt.failures:
                    failing[receipt.number] = None if receipt.done else receipt
                totals.wall_seconds = max(time.monotonic() - start, 1e-9)
                on_progress(_progress(totals, reused_seconds))
        if totals.done + totals.failed != self._rows:
            raise InvalidInputError(f"{self._table} changed while it was spoken.")
        output.finish(self._failures(run, failing))
        return totals

    def _failures(self, run: str, failing: dict[int, Receipt | None]) -> Iterator[Failure]:
        """As the shards have them now, since another run may have made some of those rows."""
        numbers, read = sorted(failing), partial(self._output.receipt, run)
        with ThreadPoolExecutor(_READERS) as threads:
            for first in range(0, len(numbers), _READERS):
                some = numbers[first : first + _READERS]
                for number, stored in zip(some, threads.map(read, some), strict=True):
                    if receipt := stored or failing[number]:
                        yield from receipt.failures


def _to_review(shards: Shards, count: int) -> Iterator[tuple[Shard]]:
    for shard in shards():
        if shard.number >= count:
            raise InvalidInputError("The table grew while it was read.")
        yield (shard,)


def _to_speak(
    shards: Shards, speech: Sequence[str], output: Output, run: str
) -> Iterator[tuple[Shard, str, Output, str]]:
    for (shard,) in _to_review(shards, len(speech)):
        yield shard, speech[shard.number], output, run


def _progress(totals: Totals, reused_seconds: float) -> Progress:
    ended, speed, left = totals.done + totals.failed, None, None
    if tried := ended - totals.reused:
        speed = (totals.audio_seconds - reused_seconds) / totals.wall_seconds
        left = totals.wall_seconds * (totals.rows - ended) / tried
    return Progress(ended, totals.rows, totals.audio_seconds, speed, left)
