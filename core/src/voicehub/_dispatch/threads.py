"""The bridges between blocking code and the async driver."""

import asyncio
import contextlib
import os
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")

_lock = threading.Lock()
_loop: asyncio.AbstractEventLoop | None = None


def _forget_loop() -> None:
    global _lock, _loop
    _lock, _loop = threading.Lock(), None


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_loop)  # its thread does not survive a fork


def private_loop() -> asyncio.AbstractEventLoop:
    """The loop that serves every blocking call, so that those work inside a running loop too."""
    global _loop
    with _lock:
        if _loop is None:
            _loop = asyncio.new_event_loop()
            threading.Thread(target=_loop.run_forever, name="voicehub", daemon=True).start()
        return _loop


def is_private(loop: asyncio.AbstractEventLoop) -> bool:
    return loop is _loop


def run_blocking(work: Coroutine[Any, Any, T]) -> T:
    future = asyncio.run_coroutine_threadsafe(work, private_loop())
    try:
        return future.result()
    except BaseException:
        future.cancel()  # Ctrl-C must end the engine's request too
        raise


async def in_thread(work: Callable[[], T], *, daemon: bool = True) -> T:
    """Run blocking code on a thread of its own.

    A shared pool would let a few stalled text sources starve every other call.
    """
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name="voicehub-worker", daemon=daemon).start()
    return await asyncio.wrap_future(future)


def call_on(loop: asyncio.AbstractEventLoop, callback: Callable[[], object]) -> None:
    """Schedule `callback` from any thread. If the loop has closed, nothing is left to do."""
    with contextlib.suppress(RuntimeError):
        loop.call_soon_threadsafe(callback)
