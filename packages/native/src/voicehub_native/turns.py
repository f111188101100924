"""Running torch code one take at a time, seeded, on a thread that no listener can hold up."""

import random
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from importlib import import_module
from queue import SimpleQueue
from typing import TypeVar

T = TypeVar("T")

#: The makers' code draws from torch's global generators, so even two models must take turns.
TURN = threading.Lock()


@contextmanager
def seeded_turn(device: str, seed: int | None) -> Iterator[None]:
    """Have torch's generators alone, and leave them as they were for the caller's own code."""
    torch = import_module("torch")
    kind = torch.device(device).type
    devices = [] if kind == "cpu" else [device]
    with TURN, torch.random.fork_rng(devices, device_type=kind), torch.inference_mode():
        torch.manual_seed(random.SystemRandom().getrandbits(63) if seed is None else seed)
        yield


def run_ahead(make: Callable[[], Iterable[T]]) -> Generator[T, None, None]:
    """What `make` yields. It runs to its end on another thread, however slowly this is read."""
    made: SimpleQueue[T | None] = SimpleQueue()

    def work() -> None:
        try:
            for item in make():
                made.put(item)
        finally:
            made.put(None)

    with ThreadPoolExecutor(1, "voicehub-native") as thread:
        working = thread.submit(copy_context().run, work)
        while (item := made.get()) is not None:
            yield item
        working.result()
