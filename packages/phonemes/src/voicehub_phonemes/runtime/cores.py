"""The process's cores, shared out among the steps of all the speech in the making."""

import math
import os
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache
from pathlib import Path

from voicehub import LLMBackendRequestError
from voicehub.plugin import End

#: A container's limit on memory, under each version of cgroups.
_MEMORY_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
#: What is left to the weights and the program, and what the longest step of Kokoro's may take.
_RESERVED_BYTES, _STEP_BYTES = 2**30, 2**29


def usable_cores() -> int:
    """`OMP_NUM_THREADS`, or else the cores that the affinity and a container's quota allow."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return int(asked) if asked.isdecimal() and int(asked) else _allowed_cores()


@cache
def _allowed_cores() -> int:
    from loky import cpu_count

    return int(cpu_count())


@cache
def _most_steps() -> int | None:
    """How many steps fit in a container's memory at once, if it has a limit."""
    for path in _MEMORY_LIMITS:
        with suppress(OSError, ValueError):  # no such file, or it says "max"
            return max((int(Path(path).read_text()) - _RESERVED_BYTES) // _STEP_BYTES, 1)
    return None


class Cores:
    """Steps start in the order that they came, each with an equal share.

    A share is at least one core, and so large that no more than `most_steps` run at once.
    """

    def __init__(self, count: int, most_steps: int | None = None) -> None:
        self._count, self._free, self._steps = count, count, 0
        self._least = math.ceil(count / (most_steps or count))
        self._waiting: deque[object] = deque()
        self._changed = threading.Condition()

    @contextmanager
    def take(self, end: End) -> Iterator[int]:
        end.then(self._wake)
        place, share = object(), 0
        try:
            with self._changed:
                self._steps += 1
                # A step that ends during the wait counts too, as its caller is about to ask again.
                crowd = self._steps
                self._waiting.append(place)
                try:
                    while not (
                        end.reached or (self._free >= self._least and self._waiting[0] is place)
                    ):
                        self._changed.wait()
                finally:
                    self._waiting.remove(place)
                if end.reached:
                    raise LLMBackendRequestError("The speech was cancelled.")
                share = min(max(self._count // max(crowd, self._steps), self._least), self._free)
                self._free -= share
                self._changed.notify_all()
            yield share
        finally:
            with self._changed:
                self._free, self._steps = self._free + share, self._steps - 1
                self._changed.notify_all()

    def _wake(self) -> None:
        with self._changed:
            self._changed.notify_all()


_SHARED: dict[tuple[int, int], Cores] = {}


def take_cores(end: End) -> AbstractContextManager[int]:
    """The threads for one step of work: every core for a step alone, and one in a crowd.

    It waits for a free core, and raises once `end` is reached. Do not nest it, or yield inside it.
    """
    count = usable_cores()  # a forked child has none of its parent's steps, so it starts anew
    return _SHARED.setdefault((os.getpid(), count), Cores(count, _most_steps())).take(end)
