"""When to try again, and how long a request may take."""

import asyncio
import random
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from voicehub.errors import LLMBackendRequestError, LLMBackendTimeoutError

MAX_RETRIES = 2
FIRST_WAIT = 0.25
_LONGEST_WAIT = 60


@asynccontextmanager
async def deadline(seconds: float) -> AsyncIterator[asyncio.Timeout]:
    try:
        async with asyncio.timeout(seconds) as timeout:
            yield timeout
    except TimeoutError:
        if not timeout.expired():
            raise
        raise LLMBackendTimeoutError(
            f"The request timed out after {seconds:g} s. If the engine is only slow, raise timeout."
        ) from None


async def back_off(error: LLMBackendRequestError, retries: int, timeout: asyncio.Timeout) -> bool:
    """Wait before another try. False if there is no sense in one, or no time for it."""
    if error.retry_after is None:
        return False
    wait = max(error.retry_after, min(FIRST_WAIT * 2**retries, 8) * random.uniform(0.75, 1.25))
    left = (timeout.when() or 0) - asyncio.get_running_loop().time()
    if wait >= min(left, _LONGEST_WAIT):
        return False
    await asyncio.sleep(wait)
    return True
