"""Unloading a model that nobody uses, and giving its memory back to the system."""

import asyncio
import ctypes
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import Context

from voicehub import TTSModel
from voicehub_server.errors import log


class IdleTimer:
    """Unloads a model `seconds` after its last use. With None, it never does."""

    def __init__(self, name: str, model: TTSModel, seconds: float | None) -> None:
        self._name, self._model, self._seconds = name, model, seconds
        self._users = 0
        self._timer: asyncio.TimerHandle | None = None

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Keep the model loaded meanwhile."""
        self._users += 1
        self.set(self._seconds)
        try:
            yield
        finally:
            self._users -= 1
            self.set(self._seconds)

    def set(self, seconds: float | None) -> None:
        """Count anew, up to this."""
        self._seconds = seconds
        if self._timer:
            self._timer.cancel()
        if seconds is not None and not self._users:
            loop = asyncio.get_running_loop()  # the request's context would keep its call alive
            self._timer = loop.call_later(seconds, self._expire, context=Context())

    def _expire(self) -> None:
        if self._model.is_loaded:
            unload(self._model)
            log.info("%s was idle, and is unloaded until its next request.", self._name)


def unload(*models: TTSModel) -> None:
    """Unload those that are loaded. Python, the C library and torch would each keep the memory."""
    if not (loaded := [model for model in models if model.is_loaded]):
        return
    for model in loaded:
        model.unload()
    was_frozen = gc.get_freeze_count()  # by `serve`, after the adapters were made
    gc.unfreeze()
    gc.collect()
    if was_frozen:
        gc.freeze()
    if torch := sys.modules.get("torch"):
        torch.cuda.empty_cache()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
