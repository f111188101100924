"""Ways of waiting that asyncio lacks."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")


async def stop(*tasks: asyncio.Task[None]) -> None:
    """Cancel them, wait until they have cleaned up, and drop their errors."""
    if running := [task for task in tasks if task.cancel()]:
        await asyncio.wait(running)
    for task in tasks:
        if not task.cancelled():
            task.exception()


async def race(*rivals: Coroutine[Any, Any, None]) -> None:
    """Run until one ends, and end as it did. The others are stopped."""
    tasks = [asyncio.create_task(rival) for rival in rivals]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        await stop(*tasks)
    next(task for task in tasks if task in done).result()


async def in_thread(work: Callable[[], T]) -> T:
    """Unlike `asyncio.to_thread`, a download or a silent engine here cannot hold up the exit."""
    future = Future[T]()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, name="voicehub-server", daemon=True).start()
    return await asyncio.wrap_future(future)
