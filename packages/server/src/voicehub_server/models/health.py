"""Whether a model's engine is up, as its requests and a probe find it."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextvars import Context
from typing import Any

from voicehub import (
    BadTakeError,
    LLMBackendRequestError,
    TTSModel,
    VoiceHubError,
)
from voicehub_server.errors import log
from voicehub_server.tasks import stop

_PROBE_GAP_SECONDS = 1
_FRESH_SECONDS = 2
# A listing waits this long for the engine. The question stays open for the second time.
_WAIT_SECONDS, _ASK_SECONDS = 2, 10


class Health:
    """One model's state.

    Args:
        probe: Raises unless the model is well. A model with a fallback has one, since no request
            reaches it while it is down.
    """

    def __init__(
        self, name: str, model: TTSModel, probe: Callable[[], Awaitable[object]] | None
    ) -> None:
        self._name, self._model, self._probe = name, model, probe
        self.up = True
        self._fresh_until = 0.0
        self._probing: asyncio.Task[None] | None = None
        self._asking: asyncio.Task[None] | None = None
        self._closed = False

    def succeeded(self) -> None:
        """Note that the model gave audio."""
        self._fresh_until = time.monotonic() + _FRESH_SECONDS
        if not self._probing:
            self._set(up=True)

    def failed(self, error: Exception | None = None) -> None:
        """Note a failure. After a bad take, the model stays up unless the probe fails too."""
        if is_about_voice(error):
            return
        if not isinstance(error, BadTakeError):  # one text can cause those on a sound engine
            self._set(up=False)
        if self._probe and not (self._probing or self._closed):
            self._probing = _detached(self._probe_until_well(self._probe))

    async def refresh(self) -> None:
        """Ask an engine that has not been heard from lately whether it is there."""
        if self._probing or time.monotonic() < self._fresh_until:
            return
        self._asking = self._asking or _detached(self._ask())
        await asyncio.wait([self._asking], timeout=_WAIT_SECONDS)

    async def aclose(self) -> None:
        """End the probe."""
        self._closed = True
        await stop(*filter(None, (self._probing, self._asking)))

    async def _ask(self) -> None:
        try:
            answered = await answers(self._model, _ASK_SECONDS)
        except (VoiceHubError, OSError):
            self.failed()
        else:
            if answered:
                self.succeeded()
        finally:
            self._asking, self._fresh_until = None, time.monotonic() + _FRESH_SECONDS

    async def _probe_until_well(self, probe: Callable[[], Awaitable[object]]) -> None:
        while True:
            try:
                await probe()
                break
            except Exception:
                self._set(up=False)
                await asyncio.sleep(_PROBE_GAP_SECONDS)
        self._probing = None
        self.succeeded()

    def _set(self, *, up: bool) -> None:
        if up != self.up:
            self.up = up
            log.warning("%s is %s.", self._name, "up again" if up else "down")


def is_about_voice(error: Exception | None) -> bool:
    """Whether the error blames an option, as for a voice that is not on disk, and no engine."""
    return isinstance(error, VoiceHubError) and error.option is not None


async def answers(model: TTSModel, seconds: float) -> bool:
    """Whether the engine answered; False if its family has no way to ask. A failure raises."""
    try:
        async with asyncio.timeout(seconds):
            return bool((await model.aprobe()).engine)
    except LLMBackendRequestError as error:
        if (error.status_code or 500) >= 500:
            raise
        return True  # many servers have no list of models


def _detached(work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
    """A task outside the trace of the request that happened to start it."""
    return asyncio.create_task(work, context=Context())
