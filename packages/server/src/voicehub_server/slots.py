"""A model's concurrency limit, and the bounded queue before it."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from voicehub_server.errors import GatewayError


class Slots:
    def __init__(self, concurrency: int, queue: int, queue_seconds: float) -> None:
        self._concurrency, self._queue, self._queue_seconds = concurrency, queue, queue_seconds
        self._free = asyncio.Semaphore(concurrency)
        self._usual_seconds = 1.0
        self.active = self.queued = 0

    @asynccontextmanager
    async def hold(self) -> AsyncIterator[None]:
        """One slot, in order of arrival. Raises 429 rather than wait too long."""
        await (self._wait() if self._free.locked() else self._free.acquire())
        self.active += 1
        start = time.monotonic()
        try:
            yield
        finally:
            self._usual_seconds += (time.monotonic() - start - self._usual_seconds) / 8
            self.active -= 1
            self._free.release()

    async def _wait(self) -> None:
        if self.active + self.queued >= self._concurrency + self._queue:
            raise self._busy("its queue is full")
        self.queued += 1
        try:
            async with asyncio.timeout(self._queue_seconds):
                await self._free.acquire()
        except TimeoutError:
            raise self._busy(f"no slot came free in {self._queue_seconds:g} s") from None
        finally:
            self.queued -= 1

    def _busy(self, reason: str) -> GatewayError:
        turns = (self.queued + 1) / self._concurrency
        wait = min(max(math.ceil(turns * self._usual_seconds), 1), 60)
        message = f"The model is busy: {reason}. Try again in {wait} s."
        return GatewayError(429, message, headers={"retry-after": str(wait)})
