"""A model's concurrency limit, and the bounded queue before it."""

import asyncio
import math
import time

from voicehub_server.errors import GatewayError


class Slots:
    """A semaphore whose queue is limited in length and in waiting time."""

    def __init__(self, concurrency: int, queue: int, queue_seconds: float) -> None:
        self.limits = concurrency, queue, queue_seconds
        self._concurrency, self._queue, self._queue_seconds = self.limits
        self._free = asyncio.Semaphore(concurrency)
        self._usual_seconds = 1.0
        self.active = self.queued = 0

    async def acquire(self, *, begun: bool) -> None:
        """Take a slot, given in order of arrival. A full queue or a long wait raises a 429.

        A speech that has `begun` may join a full queue, since a refusal would break it.
        """
        await (self._wait(begun) if self._free.locked() else self._free.acquire())
        self.active += 1

    def release(self, held_seconds: float) -> None:
        """Give a slot back."""
        self._usual_seconds += (held_seconds - self._usual_seconds) / 8
        self.active -= 1
        self._free.release()

    async def _wait(self, begun: bool) -> None:
        if not begun and self.active + self.queued >= self._concurrency + self._queue:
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


class Turn:
    """One speech's slot. It is held for as long as any task is inside this context manager."""

    def __init__(self, slots: Slots, *, begun: bool = False) -> None:
        self._slots, self._begun = slots, begun
        self._lock = asyncio.Lock()
        self._inside, self._since = 0, 0.0
        #: The seconds spent in the queue; None until a slot is given.
        self.waited: float | None = None

    async def __aenter__(self) -> None:
        async with self._lock:
            if not self._inside:
                asked = time.monotonic()
                await self._slots.acquire(begun=self._begun)
                self._begun, self._since = True, time.monotonic()
                self.waited = (self.waited or 0) + self._since - asked
            self._inside += 1

    async def __aexit__(self, *_: object) -> None:
        self._inside -= 1
        if not self._inside:
            self._slots.release(time.monotonic() - self._since)
