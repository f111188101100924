"""Helpers to cancel and to race asyncio tasks."""

import asyncio
from collections.abc import Coroutine
from typing import Any


async def stop(*tasks: asyncio.Task[None]) -> None:
    """Cancel the tasks, wait until they have cleaned up, and drop their errors."""
    if running := [task for task in tasks if task.cancel()]:
        await asyncio.wait(running)
    for task in tasks:
        if not task.cancelled():
            task.exception()


async def race(*rivals: Coroutine[Any, Any, None]) -> None:
    """Run coroutines until one returns or raises, cancel the others, and do as that one did."""
    tasks = [asyncio.create_task(rival) for rival in rivals]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        await stop(*tasks)
    next(task for task in tasks if task in done).result()
