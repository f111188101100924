"""How Piper and Kokoro race their peers: on the same graph and threads, in turns."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np

from benchmarks.harness import Row

SENTENCES = {
    "6 s": (
        "Most of the passengers stood outside and watched the little white houses grow smaller in "
        "the early morning light."
    ),
    "2 s": "The ferry leaves the island at six.",
}
PARAGRAPH = (
    "The ferry left the island just after sunrise. Most of the passengers stood outside and "
    "watched the houses grow smaller. A young woman opened her bag and took out a letter from her "
    "brother. She read it slowly, smiled, and put it away again."
)


class Cost(NamedTuple):
    first_audio: float
    cpu: float
    seconds: float
    #: The least speech in hand when more arrived. Below zero, a listener hears a gap.
    in_hand: float


def threads() -> int:
    """VoiceHub reads the variable, and the peer is given the same number."""
    return int(os.environ.setdefault("OMP_NUM_THREADS", "1"))


def peer_session(graph: Path) -> Any:
    import onnxruntime

    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = threads()
    return onnxruntime.InferenceSession(str(graph), settings)


def in_turns(rounds: int, rate: int, *speakers: Callable[[], Iterable[Any]]) -> list[Cost]:
    """The median cost of each, after one round that warms it."""
    # On one thread, CPU time is what the wait would be on an idle machine.
    clock = time.process_time if threads() == 1 else time.perf_counter

    def cost(speak: Callable[[], Iterable[Any]]) -> Cost:
        start, cpu = clock(), time.process_time()
        arrivals = [(clock() - start, len(samples)) for samples in speak()]
        cpu, (times, lengths) = time.process_time() - cpu, np.transpose(arrivals)
        heard_until = times[0] + lengths.cumsum() / rate
        return Cost(times[0], cpu, lengths.sum() / rate, min(heard_until - [*times[1:], times[0]]))

    results = [[cost(speak) for speak in speakers] for _ in range(rounds + 1)][1:]
    return [Cost(*map(median, zip(*costs, strict=True))) for costs in zip(*results, strict=True)]


def ratio_row(
    measure: str, ours: float, theirs: float, peer: str, target: float, more: str = ""
) -> Row:
    figures = f"VoiceHub {ours * 1000:,.0f} ms, {peer} {theirs * 1000:,.0f} ms{more}"
    return measure, f"{ours / theirs:.2f}x {peer}", f"{target:g}x", ours <= target * theirs, figures


def paths() -> Iterator[str]:
    """Each way to run that has a target on this CPU, as `VOICEHUB_KERNEL` names it."""
    from voicehub_kernels import find_kernel

    best = kernel.name if (kernel := find_kernel()) else "none"
    yield from dict.fromkeys([best, *["avx2"] * (best == "avx512"), "none"])


def on_path(path: str) -> AbstractContextManager[Any]:
    """What is loaded within it runs that way."""
    return patch.dict(os.environ, VOICEHUB_KERNEL=path)
