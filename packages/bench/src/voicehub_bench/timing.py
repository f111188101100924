"""Streams a table's rows with a number of callers at once, and times them. Nothing is checked."""

import asyncio
import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import cycle, groupby, islice
from pathlib import Path
from uuid import uuid4

import numpy as np

from voicehub import AudioChunk, BadTakeError, InvalidInputError, LLMBackendRequestError
from voicehub.plugin import Audio, Verdict
from voicehub_narrate.internal import Row, for_takes

#: By default each caller makes at least this many calls, so that the load has time to be steady.
_CALLS_EACH = 4


@dataclass
class Heard:
    """One piece of a call. Its audio waits on disk until all of the timing is over."""

    text: str
    file: Path
    sample_rate: int
    verdict: Verdict | None = None

    @property
    def audio(self) -> Audio:
        """Read from the disk each time."""
        return Audio(np.load(self.file), self.sample_rate)


@dataclass(frozen=True)
class Call:
    """One row, streamed once."""

    row: Row
    #: None if no audio came.
    first_audio_seconds: float | None
    wall_seconds: float
    audio_seconds: float
    retakes: int
    runaways: int
    error: str | None
    warnings: Sequence[str]
    pieces: Sequence[Heard]


@dataclass
class Run:
    """One model at one concurrency."""

    name: str
    concurrency: int
    wall_seconds: float = 0
    calls: list[Call] = field(default_factory=list)

    @property
    def label(self) -> str:
        """What tells it from the other runs."""
        return f"{self.name}, {self.concurrency} at once"


async def warm_up(rows: Sequence[Row]) -> None:
    """Load and try each model, untimed. Raises if one is not there, or lacks a voice."""
    for voice, row in {row.voice: row for row in rows}.items():
        if voice.tempo != 1:
            raise InvalidInputError(f"{voice.model.support.label} has no option speed.")
        await asyncio.to_thread(for_takes(voice).plan(row.spoken).confirm)
    for row in {row.voice.model: row for row in reversed(rows)}.values():
        voice = for_takes(row.voice)
        try:
            async for _ in voice.astream(row.spoken):
                pass
        except BadTakeError:
            continue  # the runs will count such takes


async def measure(
    name: str, rows: Sequence[Row], concurrency: int, calls: int | None, folder: Path
) -> Run:
    """Each caller starts the next row when its last one ends, until there have been `calls`."""
    count = calls or len(rows) * math.ceil(_CALLS_EACH * concurrency / len(rows))
    made: dict[int, Call] = {}
    ends: list[float] = []

    async def caller(waiting: Iterator[tuple[int, Row]]) -> None:
        for number, row in waiting:
            made[number], end = await _call(row, folder)
            ends.append(end)

    waiting, start = enumerate(islice(cycle(rows), count)), time.perf_counter()
    await asyncio.gather(*(caller(waiting) for _ in range(concurrency)))
    return Run(name, concurrency, max(ends) - start, [made[number] for number in range(count)])


async def _call(row: Row, folder: Path) -> tuple[Call, float]:
    """The call, and the time at which it ended."""
    voice, chunks, first, error = for_takes(row.voice), [], None, None
    start = time.perf_counter()
    async with voice.astream(row.spoken) as stream:
        try:
            async for chunk in stream:
                first = first or time.perf_counter() - start
                chunks.append(chunk)
        except LLMBackendRequestError as failure:
            error = str(failure)
    end, metadata = time.perf_counter(), stream.metadata
    call = Call(
        row,
        first_audio_seconds=first,
        wall_seconds=end - start,
        audio_seconds=metadata["audio_seconds"],
        retakes=metadata["retries"],
        runaways=metadata.get("runaways", 0),
        error=error,
        warnings=metadata["warnings"],
        pieces=await asyncio.to_thread(_stored, chunks, folder),
    )
    return call, end


def _stored(chunks: Sequence[AudioChunk], folder: Path) -> list[Heard]:
    pieces = []
    for _, group in groupby(chunks, lambda chunk: chunk.span):
        own, file = list(group), folder / f"{uuid4().hex}.npy"
        np.save(file, np.concatenate([chunk.audio for chunk in own]))
        pieces.append(Heard(own[0].text.strip(), file, own[0].sample_rate))
    return pieces
