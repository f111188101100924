"""Arriving text that can be read again from its start."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator

from voicehub_server.tasks import stop


class Replay:
    """A task of its own reads the source, so that a model's failure does not close it."""

    def __init__(self, source: AsyncIterable[str]) -> None:
        self._source = source
        self._items: list[str] = []
        self._changed = asyncio.Event()
        self._reading: asyncio.Task[None] | None = None

    async def __aiter__(self) -> AsyncIterator[str]:
        if self._reading is None:
            self._reading = asyncio.create_task(self._read())
            self._reading.add_done_callback(lambda _: self._changed.set())
        given = 0
        while given < len(self._items) or not self._reading.done():
            if given < len(self._items):
                yield self._items[given]
                given += 1
            else:
                self._changed.clear()
                await self._changed.wait()
        self._reading.result()

    async def aclose(self) -> None:
        """Stop reading the source."""
        if self._reading:
            await stop(self._reading)

    async def _read(self) -> None:
        async for item in self._source:
            self._items.append(item)
            self._changed.set()
