"""The limits on downloading voices, so that a server's callers cannot fill its disk or its line."""

import asyncio
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from weakref import WeakValueDictionary

from voicehub import LLMBackendCompatibilityError
from voicehub.plugin import Supervisor

#: More downloads than this wait their turn.
AT_ONCE = 2
#: How many voices the callers of one server may have it download. Each is up to 140 MB.
FOR_CALLERS = 10


def is_for_a_caller() -> bool:
    """Whether a server makes the call in progress for one of its callers."""
    return Supervisor.current().request_id is not None


def is_on_a_loop() -> bool:
    """Whether this thread runs an event loop."""
    try:
        return bool(asyncio.get_running_loop())
    except RuntimeError:
        return False


class Downloads:
    def __init__(self) -> None:
        self._lock, self._turns = threading.Lock(), threading.Semaphore(AT_ONCE)
        self._each: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._asked: set[str] = set()

    @contextmanager
    def of(self, voice: str) -> Iterator[None]:
        """The turn to download a voice. Those who want the same one share a place in the queue."""
        with self._lock:
            own = self._each.setdefault(voice, threading.Lock())
        with own:
            if is_for_a_caller():
                self._count(voice)
            try:
                with self._turns:
                    yield
            except BaseException:
                self._asked.discard(voice)
                raise

    def _count(self, voice: str) -> None:
        with self._lock:
            if voice not in self._asked and len(self._asked) >= FOR_CALLERS:
                raise LLMBackendCompatibilityError(
                    f"The voice {voice} is not on this server, whose callers have had it download "
                    f"{FOR_CALLERS} voices, which is the limit. Choose one that it has, or ask its "
                    f"operator to run: voicehub pull --model-type piper --voice {voice}"
                )
            self._asked.add(voice)


#: One for the process, so that the limits hold across models and reloads.
DOWNLOADS = Downloads()
