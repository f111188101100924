"""For an engine that can take only one request at a time."""

import asyncio
import threading
from collections import deque
from collections.abc import AsyncIterator
from concurrent.futures import Future
from contextlib import asynccontextmanager


class FairLock:
    """First come, first served. Unlike asyncio's lock, it works across event loops."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._queue: deque[Future[None]] = deque()

    @asynccontextmanager
    async def held(self) -> AsyncIterator[None]:
        mine = Future[None]()
        with self._lock:
            self._queue.append(mine)
            self._admit()
        try:
            await asyncio.shield(asyncio.wrap_future(mine))
            yield
        finally:
            with self._lock:
                self._queue.remove(mine)
                self._admit()

    def _admit(self) -> None:
        if self._queue and not self._queue[0].done():
            self._queue[0].set_result(None)
