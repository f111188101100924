"""One speech for all equal requests: from the store, or else made once while they listen."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Hashable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from voicehub import VoiceHubError
from voicehub_server.cache.store import Store
from voicehub_server.errors import GatewayError
from voicehub_server.speech import Listener, Part
from voicehub_server.tasks import stop

#: Speaks to a listener, and returns whether that speech may be kept.
Maker = Callable[[Listener], Awaitable[bool]]


class Broadcast:
    """A speech in a task of its own, so that it outlives the request that began it.

    It goes at the pace of its fastest listener, and each hears it from the start.
    """

    def __init__(self, source: Callable[["Broadcast"], Coroutine[Any, Any, None]]) -> None:
        self.parts: list[Part] = []
        self.is_stored = False
        self.listeners = 0
        self._arrived, self._taken = asyncio.Event(), asyncio.Event()
        self.task = asyncio.create_task(source(self))
        self.task.add_done_callback(lambda _: self._arrived.set())

    @property
    def is_complete(self) -> bool:
        """Whether its last part has been made."""
        return bool(self.parts) and self.parts[-1].last

    async def add(self, part: Part) -> None:
        """Offer the next part, and wait until someone has taken it."""
        self.parts.append(part)
        self._arrived.set()
        if not part.last:
            self._taken.clear()
            await self._taken.wait()

    async def play(self, listener: Listener) -> None:
        """Give `listener` every part, or raise the speech's failure."""
        given = 0
        while not (given == len(self.parts) and self.is_complete):
            if given < len(self.parts):
                await listener(self.parts[given])
                given += 1
            elif self.task.cancelled():
                raise GatewayError(503, "The gateway is shutting down.")
            elif self.task.done():
                self.task.result()
                raise AssertionError("A speech ends with its last part, or raises.")
            else:
                self._taken.set()
                self._arrived.clear()
                await self._arrived.wait()


class SharedSpeeches:
    """The speeches that are being made, or written to the store."""

    def __init__(self) -> None:
        self._current: dict[Hashable, Broadcast] = {}

    async def speak(
        self,
        store: Store,
        naming: Callable[[], str],
        model: Hashable,
        make: Maker,
        listener: Callable[[Part, bool], Awaitable[None]],
    ) -> None:
        """Give `listener` each part, and whether it is a hit: not made by this call's `make`.

        `naming` gives the speech's name as things stand, and may block. Only requests to the same
        `model` share a making, since a reload may close the old one.
        """
        name, stored = await asyncio.to_thread(lambda: (name := naming(), store.get(name)))
        if stored:
            await listener(stored, True)
            asyncio.get_running_loop().run_in_executor(None, store.used, name)  # no one waits
            return
        place = name, model
        joined = self._current.get(place)
        shared = joined or Broadcast(partial(_make, store, name, naming, make))
        if not joined:
            self._current[place] = shared
            shared.task.add_done_callback(lambda _: self._forget(place, shared))
        shared.listeners += 1
        try:
            await shared.play(lambda part: listener(part, bool(joined) or shared.is_stored))
        finally:
            shared.listeners -= 1
            if not (shared.listeners or shared.is_complete):
                self._forget(place, shared)
                await stop(shared.task)

    def _forget(self, place: Hashable, shared: Broadcast) -> None:
        if self._current.get(place) is shared:
            del self._current[place]

    async def aclose(self) -> None:
        """Finish writing the complete speeches, and stop the others."""
        for shared in list(self._current.values()):
            await (asyncio.wait([shared.task]) if shared.is_complete else stop(shared.task))


async def _make(
    store: Store, name: str, naming: Callable[[], str], make: Maker, shared: Broadcast
) -> None:
    def keep() -> None:
        with suppress(OSError, VoiceHubError):
            if naming() == name:  # else a clip or a lexicon has changed meanwhile
                store.put(name, _joined(shared.parts))

    if stored := await asyncio.to_thread(store.get, name):  # an equal one may just have ended
        shared.is_stored = True
        await shared.add(stored)
    elif await make(shared.add):
        await asyncio.to_thread(keep)


def _joined(parts: list[Part]) -> Part:
    return replace(
        parts[-1],
        data=b"".join(part.data for part in parts),
        seconds=sum(part.seconds for part in parts),
        first=True,
        words=tuple(word for part in parts for word in part.words),
        pieces=tuple(piece for part in parts for piece in part.pieces),
    )
