"""Unloading a model that nobody uses, and giving its memory back to the system."""

import asyncio
import ctypes
import gc
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import Context

from voicehub import TTSModel
from voicehub_server.errors import log

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_MMAP_BYTES = 32 * 2**20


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
    was_frozen = gc.get_freeze_count()  # by `serve`, after the adapters were made
    gc.unfreeze()
    with _trimming():
        for model in loaded:
            model.unload()
        gc.collect()
    if was_frozen:
        gc.freeze()
    if torch := sys.modules.get("torch"):
        torch.cuda.empty_cache()


@contextmanager
def _trimming() -> Iterator[None]:
    """Have glibc return what is freed. `malloc_trim` alone leaves the top of each thread's heap."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_TRIM_THRESHOLD, 0)
    try:
        yield
    finally:
        libc.malloc_trim(0)
        # Setting one threshold stops both from adapting, so they get the most that they adapt to.
        libc.mallopt(_M_MMAP_THRESHOLD, _MMAP_BYTES)
        libc.mallopt(_M_TRIM_THRESHOLD, 2 * _MMAP_BYTES)
