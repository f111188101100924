"""When to try again, and how long a request may take."""

import asyncio
import logging
import random
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from typing import Any

from voicehub._dispatch.supervisor import supervising
from voicehub.errors import LLMBackendRequestError, LLMBackendTimeoutError

MAX_RETRIES = 2
FIRST_WAIT = 0.25
_LONGEST_WAIT = 60

log = logging.getLogger("voicehub")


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


@contextmanager
def clock_stopped(timeout: asyncio.Timeout) -> Iterator[None]:
    """For a wait that is not the engine's doing."""
    clock = asyncio.get_running_loop().time
    left = (timeout.when() or 0) - clock()
    timeout.reschedule(None)
    try:
        yield
    finally:
        timeout.reschedule(clock() + left)


def other_pace(speed: float, rules: Mapping[str, Any]) -> float:
    """A speed 2 to 4% away that its schema allows, so that a retake differs with no new seed."""
    step = random.uniform(0.02, 0.04)
    paces = (speed * (1 + step), speed * (1 - step))
    allowed = [p for p in paces if rules.get("minimum", p) <= p <= rules.get("maximum", p)]
    return random.choice(allowed or [speed])


def cause_of(error: LLMBackendRequestError) -> str:
    """For the log. The error's own message may quote the text."""
    if type(error) is not LLMBackendRequestError:
        return type(error).__name__
    return f"HTTP {error.status_code}" if error.status_code else "a failed connection"


async def back_off(
    error: LLMBackendRequestError, retries: int, most: int, timeout: asyncio.Timeout
) -> bool:
    """Wait before another try. False if it would be futile, one too many or too late."""
    if error.retry_after is None or retries >= most:
        return False
    patient = supervising.get().patient
    usual = min(FIRST_WAIT * 2**retries, 8) * random.uniform(0.75, 1.25) if patient else 0
    wait = max(error.retry_after, usual)
    left = (timeout.when() or 0) - asyncio.get_running_loop().time()
    if wait >= min(left, _LONGEST_WAIT) or (wait and not patient):
        return False
    level = logging.INFO if patient else logging.DEBUG  # a probe would fill the log
    log.log(level, "Retry %d of %d in %.2f s, after %s.", retries + 1, most, wait, cause_of(error))
    await asyncio.sleep(wait)
    return True
