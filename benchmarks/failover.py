"""What callers wait for a fallback, beside asking for that model by name."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from http.client import HTTPException
from statistics import median

from benchmarks.gateway import BYTES
from benchmarks.gateway_servers import Server, with_fallback
from benchmarks.harness import TEXT, Row, engine, engine_process

_ROUNDS, _CALLERS = 3, 20


def added_wait() -> Iterator[Row]:
    """The engine is killed three times under 50 streams, and three times while it is idle."""
    loaded, idle = ([_after_a_kill(streams) for _ in range(_ROUNDS)] for streams in (50, 0))
    cases = {
        "Failover, added to later callers' first audio": [ms for run in loaded for ms in run],
        "Failover, added for the caller who finds the engine dead": [run[0] for run in idle],
    }
    for measure, added in cases.items():
        worst, figures = max(added), f"median {median(added):+.1f} ms, of {len(added)} callers"
        yield measure, f"{worst:+.1f} ms at worst", "50 ms", worst <= 50, figures


def _after_a_kill(streams: int) -> list[float]:
    """Each later caller's wait, less the median wait of those who name the fallback in turn."""
    with (
        engine_process(real_time_factor=1) as (endpoint, process),
        engine() as spare,
        with_fallback(endpoint, spare) as gateway,
        ExitStack() as stack,
    ):
        for model in ("main", "spare"):
            gateway.speak(model=model, input="Hi.")
        callers = [Server(gateway.port) for _ in range(streams)]
        replies = [caller.ask(model="main", input=TEXT * 2) for caller in callers]
        for caller in callers:
            stack.enter_context(closing(caller.connection))
        process.kill()
        process.wait()
        waits = [(_wait(gateway, "main"), _wait(gateway, "spare")) for _ in range(_CALLERS)]
        for reply in replies:
            with suppress(HTTPException):
                assert len(reply.read()) == 2 * BYTES - 44  # whole, or else visibly broken
    usual = median(direct for _, direct in waits)
    return [wait - usual for wait, _ in waits]


def _wait(gateway: Server, model: str) -> float:
    start, reply = time.perf_counter(), gateway.ask(model=model)
    reply.read(45)
    waited = (time.perf_counter() - start) * 1000
    assert reply.getheader("x-voicehub-model") == "spare"
    assert len(reply.read()) == BYTES - 45
    return waited
