"""Gathers audio chunks that arrive in a burst, since the cost of a write is mostly fixed."""

import asyncio
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing

from voicehub import AudioChunk
from voicehub_server.tasks import stop

# The least time between two batches. The first chunk, and one after a pause, never waits.
_GAP_SECONDS = 0.01
# With this much audio unsent, reading from the engine pauses. Larger batches cost more CPU in
# page faults than they save in writes.
_MOST_SECONDS = 1


async def in_batches(
    chunks: AsyncGenerator[AudioChunk, None],
) -> AsyncGenerator[list[AudioChunk], None]:
    """The chunks, in runs that have one sample rate.

    A failure is raised at once and drops any unsent audio. If nothing was sent yet, the caller then
    gets an error status instead of a broken stream.
    """
    held: list[AudioChunk] = []
    size = rate = 0
    arrived, taken = asyncio.Event(), asyncio.Event()

    async def gather() -> None:
        nonlocal size, rate
        async with aclosing(chunks):
            async for chunk in chunks:
                if held and chunk.sample_rate != rate:  # a fallback has taken over
                    await until_taken()
                held.append(chunk)
                size, rate = size + len(chunk.audio), chunk.sample_rate
                arrived.set()
                if size > _MOST_SECONDS * rate:
                    await until_taken()

    async def until_taken() -> None:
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
                batch = held.copy()
                held.clear()
                size, due = 0, time.monotonic() + _GAP_SECONDS
                taken.set()
                yield batch
        gathering.result()
    finally:
        await stop(gathering)
