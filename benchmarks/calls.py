"""The cost of one call."""

import asyncio
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager
from pathlib import Path
from statistics import median

import httpx
import openai

from benchmarks.harness import BODY, CHECKPOINT, TEXT, Row, engine, model
from voicehub_testing import FakeEngine

ROUNDS, CALLS = 9, 200


def _cpu_ms(calls: dict[str, Callable[[], object]]) -> dict[str, float]:
    """Process CPU per call, of every thread. The clients take turns, and the median counts."""
    rounds: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(ROUNDS + 1):
        for name, call in calls.items():
            start = time.process_time()
            for _ in range(CALLS):
                call()
            rounds[name].append((time.process_time() - start) * 1000 / CALLS)
    return {name: median(times[1:]) for name, times in rounds.items()}


def cpu() -> Iterator[Row]:
    with (
        engine() as endpoint,
        model(endpoint) as ours,
        httpx.Client() as http,
        tempfile.TemporaryDirectory() as folder,
    ):
        sdk = openai.OpenAI(base_url=f"{endpoint}/v1", api_key="x").audio.speech
        url, path = f"{endpoint}/v1/audio/speech", Path(folder, "speech.wav")
        contests = {
            "CPU per 5 s clip": {
                "VoiceHub": lambda: ours.generate(TEXT, voice="ryan"),
                "httpx": lambda: http.post(url, json=BODY).content,
                "openai": lambda: sdk.create(**BODY).content,
            },
            "CPU per 5 s clip, saved": {
                "VoiceHub": lambda: ours.generate(TEXT, voice="ryan", output_file=path),
                "httpx": lambda: path.write_bytes(http.post(url, json=BODY).content),
                "openai": lambda: sdk.create(**BODY).write_to_file(path),
            },
        }
        for measure, calls in contests.items():
            ms = _cpu_ms(calls)
            yield _cpu_row(measure, ms, 2.5)
        yield _cpu_row("CPU per 5 s clip, async", asyncio.run(_async_contest(endpoint)), 1.6)


def _cpu_row(measure: str, ms: dict[str, float], target: float) -> Row:
    ratio = ms["VoiceHub"] / ms["httpx"]
    figures = ", ".join(f"{name} {value:.2f} ms" for name, value in ms.items())
    return measure, f"{ratio:.2f}x bare httpx", f"{target}x", ratio <= target, figures


@asynccontextmanager
async def _async_calls(endpoint: str) -> AsyncIterator[dict[str, Callable[[], Awaitable[object]]]]:
    limits = httpx.Limits(max_connections=200, max_keepalive_connections=200)
    async with (
        model(endpoint) as ours,
        httpx.AsyncClient(limits=limits, timeout=120) as http,
        openai.AsyncOpenAI(base_url=f"{endpoint}/v1", api_key="x") as sdk,
    ):
        yield {
            "VoiceHub": lambda: ours.agenerate(TEXT, voice="ryan"),
            "httpx": lambda: http.post(f"{endpoint}/v1/audio/speech", json=BODY),
            "openai": lambda: sdk.audio.speech.create(**BODY),
        }


async def _async_contest(endpoint: str) -> dict[str, float]:
    async with _async_calls(endpoint) as calls:
        rounds = [
            {name: await _async_cpu_ms(call, 1, CALLS) for name, call in calls.items()}
            for _ in range(ROUNDS + 1)
        ]
    return {name: median(times[name] for times in rounds[1:]) for name in calls}


async def _async_cpu_ms(call: Callable[[], Awaitable[object]], at_once: int, each: int) -> float:
    async def caller() -> None:
        for _ in range(each):
            await call()

    start = time.process_time()
    await asyncio.gather(*(caller() for _ in range(at_once)))
    return (time.process_time() - start) * 1000 / (at_once * each)


def in_flight() -> Iterator[Row]:
    async def measure(endpoint: str) -> dict[str, tuple[float, float]]:
        async with _async_calls(endpoint) as calls:
            results = {}
            for name, call in calls.items():
                one = [await _async_cpu_ms(call, 1, CALLS) for _ in range(6)]
                many = [await _async_cpu_ms(call, 200, 3) for _ in range(4)]
                results[name] = median(one[1:]), median(many[1:])
            return results

    with engine() as endpoint:
        ms = asyncio.run(measure(endpoint))
    ratio = ms["VoiceHub"][1] / ms["VoiceHub"][0]
    figures = ", ".join(f"{name} {one:.2f} to {many:.2f} ms" for name, (one, many) in ms.items())
    yield (
        "CPU per call, 200 in flight",
        f"{ratio:.2f}x one async call",
        "1.5x",
        ratio <= 1.5,
        figures,
    )


def connections() -> Iterator[Row]:
    with FakeEngine() as ours, ours.model(CHECKPOINT) as speaker, FakeEngine() as theirs:
        sdk = openai.OpenAI(base_url=f"{theirs.endpoint}/v1", api_key="x").audio.speech
        for _ in range(100):
            speaker.generate(TEXT, voice="ryan")
            sdk.create(**BODY)
    count = ours.connections
    yield "Connections for 100 calls", str(count), "1", count == 1, f"openai {theirs.connections}"
