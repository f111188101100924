"""Chunks that come in a burst are joined, since each write costs far more than its bytes."""

import asyncio
import time
from collections.abc import AsyncGenerator, AsyncIterable

import numpy as np

from voicehub import AudioChunk
from voicehub.plugin import Audio, Samples
from voicehub_server.tasks import stop

# A chunk waits this long at most, and only if the listener has just been given one to play.
_GAP_SECONDS = 0.01
_MOST_SECONDS = 5


async def in_batches(chunks: AsyncIterable[AudioChunk]) -> AsyncGenerator[Audio, None]:
    """A failure overtakes the audio that is held, so that more of them can be a status."""
    held: list[Samples] = []
    size = rate = 0
    arrived, taken = asyncio.Event(), asyncio.Event()

    async def gather() -> None:
        nonlocal size, rate
        async for chunk in chunks:
            held.append(chunk.audio)
            size, rate = size + len(chunk.audio), chunk.sample_rate
            arrived.set()
            if size > _MOST_SECONDS * rate:
                taken.clear()
                await taken.wait()

    gathering, due = asyncio.create_task(gather()), 0.0
    gathering.add_done_callback(lambda _: arrived.set())
    try:
        while held or not gathering.done():
            await arrived.wait()
            if (wait := due - time.monotonic()) > 0 and size <= _MOST_SECONDS * rate:
                await asyncio.wait([gathering], timeout=wait)
            arrived.clear()
            if gathering.done():
                gathering.result()
            if held:
                samples = np.concatenate(held) if len(held) > 1 else held[0]
                held.clear()
                size, due = 0, time.monotonic() + _GAP_SECONDS
                taken.set()
                yield Audio(samples, rate)
        gathering.result()
    finally:
        await stop(gathering)
