"""The bridges between blocking code and the async driver."""

import asyncio
import atexit
import contextlib
import os
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")

_THREAD_NAME = "voicehub-loop"

_lock = threading.Lock()
_loop: asyncio.AbstractEventLoop | None = None
_guarded: set["Worker"] = set()
_exiting = False


def _forget_loop() -> None:
    global _lock, _loop
    _lock, _loop = threading.Lock(), None
    _guarded.clear()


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

    Python's exit waits for a `guarded` worker's current job, since native code that is running
    then can abort the process. It never waits for an idle one, nor for a stalled text source.
    """

    def __init__(self, *, guarded: bool = True) -> None:
        self._jobs: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        self._busy = threading.Lock()
        if guarded:
            _guarded.add(self)
        threading.Thread(target=self._serve, name="voicehub-worker", daemon=True).start()

    def _serve(self) -> None:
        while job := self._jobs.get():
            with self._busy:
                work, future = job
                _settle(_too_late if _exiting and self in _guarded else work, future)
        _guarded.discard(self)

    def submit(self, work: Callable[[], T]) -> Future[T]:
        self._jobs.put((work, future := Future[T]()))
        return future

    async def run(self, work: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self.submit(work))

    def close(self) -> None:
        """End the thread, once it has done what was submitted."""
        self._jobs.put(None)


def _too_late() -> None:
    raise RuntimeError("Python is exiting.")


def _settle(work: Callable[[], T], future: Future[T]) -> None:
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)


@atexit.register
def _wait_for_workers() -> None:
    global _exiting
    _exiting = True
    for worker in list(_guarded):
        with worker._busy:
            pass


async def in_thread(work: Callable[[], T], *, guarded: bool = False) -> T:
    with contextlib.closing(Worker(guarded=guarded)) as worker:
        return await worker.run(work)


def call_on(loop: asyncio.AbstractEventLoop, callback: Callable[[], object]) -> None:
    """Schedule `callback` from any thread. If the loop has closed, nothing is left to do."""
    with contextlib.suppress(RuntimeError):
        loop.call_soon_threadsafe(callback)
