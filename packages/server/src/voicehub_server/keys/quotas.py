"""Each key's characters for the day, counted by `limits` in memory or in Redis."""

from __future__ import annotations

import asyncio
import math
import os
import time
from collections.abc import Coroutine
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from voicehub import InvalidInputError
from voicehub_server.errors import GatewayError
from voicehub_server.keys.ring import Key
from voicehub_server.settings import Settings

if TYPE_CHECKING:
    from limits.aio.storage import Storage
    from redis.asyncio import BlockingConnectionPool

_DAY = 86400
_STORE_SECONDS = 2
_CONNECTIONS = 16


class Quotas:
    """The counts, which outlast a reload.

    They are kept in the library's storage, and not by one of its strategies. Those count a refused
    request, give nothing back, and start again from zero when the limit is changed.
    """

    def __init__(self, settings: Settings) -> None:
        self._storage: Storage | None = None
        self._pool: BlockingConnectionPool | None = None
        self._updates: set[asyncio.Task[None]] = set()
        if settings.limits_store:
            self._connect(settings.limits_store, settings.limits_password_env)
        self.prepare(settings)

    def _connect(self, url: str, variable: str | None) -> None:
        from limits.aio.storage import RedisStorage
        from redis.asyncio import BlockingConnectionPool

        password = os.environ.get(variable, "").strip() if variable else None
        if password == "":
            raise InvalidInputError(f"limits_password_env names {variable}, which is not set.")
        pool: Any = BlockingConnectionPool.from_url(
            url, password=password, max_connections=_CONNECTIONS
        )
        self._pool = pool
        self._storage = RedisStorage(
            url, implementation="redispy", key_prefix="voicehub", connection_pool=pool
        )

    def prepare(self, settings: Settings) -> None:
        """Import the library if a key has a quota, so that no request waits for that."""
        if not self._storage and any(key.chars_per_day for key in settings.keys.values()):
            from limits.aio.storage import MemoryStorage

            self._storage = MemoryStorage()

    async def add(self, counter: str, characters: int) -> int:
        """Change a count in one step, and return it. A store that fails or stalls raises a 503."""
        assert self._storage
        try:
            async with asyncio.timeout(_STORE_SECONDS):
                return await self._storage.incr(counter, 2 * _DAY, characters)
        except Exception as cause:
            problem = "The gateway cannot count this key's characters: its limits_store failed."
            error = GatewayError(503, problem, headers={"retry-after": "5"})
            raise error from (cause if str(cause) else None)

    async def finish(self, update: Coroutine[Any, Any, None]) -> None:
        """Await an update that goes on if its caller hangs up, since half of one would miscount."""
        self._updates.add(task := asyncio.create_task(update))
        task.add_done_callback(self._updates.discard)
        task.add_done_callback(lambda task: task.cancelled() or task.exception())
        await asyncio.shield(task)

    async def aclose(self) -> None:
        """Finish the updates, and close the connections."""
        await asyncio.gather(*self._updates, return_exceptions=True)
        if self._pool:
            await self._pool.disconnect()


class Charge:
    """What one speech takes from a quota. Text is counted before it is spoken, so none is overrun.

    All of it counts on the day on which the speech began.
    """

    def __init__(self, quotas: Quotas, key: Key) -> None:
        self._quotas, self._key, self._limit = quotas, key, key.rules.chars_per_day or 0
        self._day = int(time.time() // _DAY)
        self._counter = f"characters/{key.name}/{self._day}"
        self._taken = 0
        self._in_turn = asyncio.Lock()

    async def take(self, characters: int) -> None:
        """Count more text. If it does not fit, none of it is counted, and this raises a 429."""
        if self._limit and characters:
            await self._quotas.finish(self._take(characters))

    async def settle(self, spoken: int) -> None:
        """Give back all but the characters that were spoken."""
        if self._limit:
            await self._quotas.finish(self._keep(spoken))

    async def _take(self, characters: int) -> None:
        async with self._in_turn:
            count = await self._quotas.add(self._counter, characters)
            if count > self._limit:
                await self._quotas.add(self._counter, -characters)
                raise self._used_up(max(self._limit - count + characters, 0), characters)
            self._taken += characters

    async def _keep(self, spoken: int) -> None:
        async with self._in_turn:
            if spoken < self._taken:
                with suppress(GatewayError):  # the speech's own error says more
                    await self._quotas.add(self._counter, spoken - self._taken)

    def _used_up(self, left: int, asked: int) -> GatewayError:
        wait = max(math.ceil((self._day + 1) * _DAY - time.time()), 1)
        error = GatewayError(
            429,
            f"The key {self._key.name} has {left} of its {self._limit} characters left today, "
            f"and this needs {asked}. The day ends at midnight UTC.",
            headers={"retry-after": str(wait), "x-should-retry": "false"},  # for OpenAI's clients
        )
        error.code = "insufficient_quota"
        return error
