"""A concurrency limit, and the bounded queues before it: one for each key."""

import asyncio
import math
import time
from collections import Counter, defaultdict, deque
from contextlib import suppress

from voicehub_server.errors import GatewayError

#: How many requests may wait, unless the settings say otherwise.
QUEUE = 64


class Slots:
    """A semaphore that keys share fairly. Each key's queue is limited in length and in time.

    A free slot goes to the waiting key that holds the fewest, or else that got one longest ago.
    """

    def __init__(
        self, concurrency: int, queue: int, queue_seconds: float, *, of: str = "The model"
    ) -> None:
        self.limits, self._of = (concurrency, queue, queue_seconds), of
        self._concurrency, self._queue, self._queue_seconds = self.limits
        self._queues = defaultdict[str, deque[asyncio.Future[None]]](deque)
        self._held = Counter[str]()
        #: For each key, how many slots had been given when it got its last.
        self._last, self._given = Counter[str](), 0
        self._usual_seconds = 1.0

    @property
    def active(self) -> int:
        """How many slots are held."""
        return self._held.total()

    @property
    def queued(self) -> int:
        """How many requests wait."""
        return sum(map(len, self._queues.values()))

    async def acquire(self, key: str, *, begun: bool) -> None:
        """Take a slot, after the key's earlier requests. A full queue or a long wait raises a 429.

        A speech that has `begun` may join a full queue, since a refusal would break it. So may a
        key's only request, or with `queue: 0` another key could keep it out for good.
        """
        if self.active < self._concurrency:
            self._give(key)
            return
        waiting = self._queues[key]
        if not begun and len(waiting) >= self._queue and (waiting or self._held[key]):
            raise self._busy("its queue is full")
        try:
            async with asyncio.timeout(self._queue_seconds):
                await self._wait(key, len(waiting))
        except TimeoutError:
            raise self._busy(f"no slot came free in {self._queue_seconds:g} s") from None

    def is_wanted(self, key: str) -> bool:
        """Whether another key waits, and holds no slot."""
        return any(q and name != key and not self._held[name] for name, q in self._queues.items())

    async def give_way(self, key: str) -> None:
        """Pass on a slot that `is_wanted`, and wait for one before the key's other requests."""
        self._last[key] = self._given = self._given + 1
        self._pass_on(key)
        if self.active < self._concurrency:  # the other had just hung up
            self._give(key)
        else:
            await self._wait(key, 0)

    async def _wait(self, key: str, place: int) -> None:
        self._queues[key].insert(place, given := asyncio.get_running_loop().create_future())
        try:
            await given
        except BaseException:
            if given.done() and not given.cancelled():  # the slot came as the wait ended
                self._pass_on(key)
            with suppress(ValueError):
                self._queues[key].remove(given)
            raise

    def release(self, key: str, held_seconds: float) -> None:
        """Give a slot back."""
        self._usual_seconds += (held_seconds - self._usual_seconds) / 8
        self._pass_on(key)

    def _pass_on(self, key: str) -> None:
        self._held[key] -= 1
        while keys := [name for name, waiting in self._queues.items() if waiting]:
            key = min(keys, key=lambda name: (self._held[name], self._last[name]))
            if not (given := self._queues[key].popleft()).cancelled():
                self._give(key)
                given.set_result(None)
                return

    def _give(self, key: str) -> None:
        self._held[key] += 1
        self._last[key] = self._given = self._given + 1

    def _busy(self, reason: str) -> GatewayError:
        turns = (self.queued + 1) / self._concurrency
        wait = min(max(math.ceil(turns * self._usual_seconds), 1), 60)
        message = f"{self._of} is busy: {reason}. Try again in {wait} s."
        return GatewayError(429, message, headers={"retry-after": str(wait)})


class Turn:
    """One speech's slot in each of `slots`, taken in their order.

    They are held for as long as any task is inside this context manager. Each piece of the text
    enters it too, and may first let another key have the last slot, so that a book holds no one up.
    """

    def __init__(self, *slots: Slots | None, key: str = "", begun: bool = False) -> None:
        self._slots, self._key, self._begun = list(filter(None, slots)), key, begun
        self._lock = asyncio.Lock()
        self._inside = 0
        #: Whether a piece has ended since it got the last slot.
        self._worked = False
        #: Each slot that it has, and since when.
        self._taken: list[tuple[Slots, float]] = []
        #: The seconds spent in the queue; None until a slot is given.
        self.waited: float | None = None

    async def __aenter__(self) -> None:
        async with self._lock:
            self._inside += 1
            try:
                has_all = len(self._taken) == len(self._slots)
                if not has_all or (self._worked and self._slots[-1].is_wanted(self._key)):
                    await self._queue()
            except BaseException:
                await self.__aexit__()
                raise

    async def _queue(self) -> None:
        asked = time.monotonic()
        if len(self._taken) == len(self._slots):
            await self._taken.pop()[0].give_way(self._key)
            self._taken.append((self._slots[-1], time.monotonic()))
        for slots in self._slots[len(self._taken) :]:
            await slots.acquire(self._key, begun=self._begun)
            self._taken.append((slots, time.monotonic()))
        self._begun, self._worked = True, False
        self.waited = (self.waited or 0) + time.monotonic() - asked

    async def __aexit__(self, *_: object) -> None:
        self._inside, self._worked = self._inside - 1, True
        while self._taken and not self._inside:
            slots, since = self._taken.pop()
            slots.release(self._key, time.monotonic() - since)
