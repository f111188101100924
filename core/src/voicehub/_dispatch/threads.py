"""The bridges between blocking code and the async driver."""

import asyncio
import atexit
import contextlib
import os
import threading
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextvars import copy_context
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")

UNTIL_DONE = 1e6
_THREAD_NAME = "voicehub-loop"

_lock = threading.Lock()
_loop: asyncio.AbstractEventLoop | None = None
_workers: set["Worker"] = set()
_exiting = False


def _forget_loop() -> None:
    global _lock, _loop
    _lock, _loop = threading.Lock(), None
    _workers.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_loop)  # its thread does not survive a fork


def private_loop() -> asyncio.AbstractEventLoop:
    """The loop that serves every blocking call, so that those work inside a running loop too."""
    global _loop
    with _lock:
        if _loop is None:
            _loop = asyncio.new_event_loop()
            threading.Thread(target=_loop.run_forever, name=_THREAD_NAME, daemon=True).start()
        return _loop


def is_private(loop: asyncio.AbstractEventLoop) -> bool:
    return loop is _loop


def on_private_loop() -> bool:
    return threading.current_thread().name == _THREAD_NAME


def run_blocking(work: Coroutine[Any, Any, T]) -> T:
    if on_private_loop():
        work.close()
        raise RuntimeError(
            "A blocking call from on_progress or an async text source would wait for itself."
        )
    future = asyncio.run_coroutine_threadsafe(_contained(work), private_loop())
    try:
        result = future.result()
    except BaseException:
        future.cancel()  # Ctrl-C must end the engine's request too
        raise
    if isinstance(result, SystemExit | KeyboardInterrupt):
        raise result
    return result


async def _contained(work: Coroutine[Any, Any, T]) -> T | SystemExit | KeyboardInterrupt:
    try:
        return await work
    except (SystemExit, KeyboardInterrupt) as error:  # asyncio would stop the loop for these
        return error


class Worker:
    """A thread of its own for blocking code. In a shared pool, a few stalls would starve the rest.

    Python's exit waits up to `exit_wait` seconds for the job in progress, because native code
    that is running during the exit can abort the process.
    """

    def __init__(self, exit_wait: float = UNTIL_DONE) -> None:
        self._jobs: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        self._busy, self._exit_wait = threading.Lock(), exit_wait
        _workers.add(self)
        threading.Thread(target=self._serve, name="voicehub-worker", daemon=True).start()

    def _serve(self) -> None:
        while job := self._jobs.get():
            work, future = job
            with self._busy:
                if not future.set_running_or_notify_cancel():
                    continue
                try:
                    if _exiting and self._exit_wait:
                        raise RuntimeError("Python is exiting.")
                    future.set_result(work())
                except BaseException as error:
                    future.set_exception(error)
        _workers.discard(self)

    def submit(self, work: Callable[[], T]) -> Future[T]:
        self._jobs.put((partial(copy_context().run, work), future := Future[T]()))
        return future

    async def run(self, work: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self.submit(work))

    def close(self) -> None:
        """End the thread, once it has done what was submitted."""
        self._jobs.put(None)


@atexit.register
def _wait_for_workers() -> None:
    global _exiting
    _exiting = True
    start = time.monotonic()
    for worker in list(_workers):
        if worker._busy.acquire(timeout=max(start + worker._exit_wait - time.monotonic(), 0)):
            worker._busy.release()


async def in_thread(work: Callable[[], T], *, exit_wait: float = 0) -> T:
    with contextlib.closing(Worker(exit_wait)) as worker:
        return await worker.run(work)


def call_on(loop: asyncio.AbstractEventLoop, callback: Callable[[], object]) -> None:
    """Schedule `callback` from any thread. If the loop has closed, nothing is left to do."""
    with contextlib.suppress(RuntimeError):
        loop.call_soon_threadsafe(callback)
