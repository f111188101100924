"""Streams and long text, on a paced engine."""

import asyncio
import base64
import json
import os
import time
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from statistics import median

import openai

from benchmarks.harness import (
    BODY,
    TEXT,
    Row,
    engine,
    model,
    model_program,
    peak_megabytes,
    sdk_program,
)

EVENTS = BODY | {"stream_format": "sse"}


def _pcm_in(line: str) -> bytes:
    """What a user of the SDK does with each line. A WAV header is not audio."""
    audio = (
        base64.b64decode(json.loads(line[5:]).get("audio", "")) if line.startswith("data:") else b""
    )
    return b"" if audio.startswith(b"RIFF") else audio


def first_audio() -> Iterator[Row]:
    with engine(latency=0.02, real_time_factor=0.01) as endpoint, model(endpoint) as ours:
        sdk = openai.OpenAI(base_url=f"{endpoint}/v1", api_key="x").audio.speech

        def with_sdk() -> Iterator[object]:
            with sdk.with_streaming_response.create(**EVENTS) as reply:
                yield from filter(None, map(_pcm_in, reply.iter_lines()))

        clients = {"VoiceHub": lambda: ours.stream(TEXT, voice="ryan"), "openai": with_sdk}
        waits: dict[str, list[float]] = {name: [] for name in clients}
        for _ in range(60):
            for name, client in clients.items():
                start = time.perf_counter()
                next(chunks := client())
                waits[name].append((time.perf_counter() - start) * 1000)
                list(chunks)
    ms = {name: median(times[5:]) for name, times in waits.items()}
    added = ms["VoiceHub"] - ms["openai"]
    figures = (
        f"VoiceHub {ms['VoiceHub']:.1f} ms, openai {ms['openai']:.1f} ms, of which the engine 21"
    )
    yield "Added to first audio", f"{added:+.1f} ms on openai", "2 ms", added <= 2, figures


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def long_text() -> Iterator[Row]:
    """64 pieces of 11 s, each made in 0.45 s. The SDK is given them ready cut, in a pool."""
    piece = "One more sentence of the story. " * 7
    with engine(real_time_factor=0.04) as endpoint, model(endpoint) as ours:
        sdk = openai.OpenAI(base_url=f"{endpoint}/v1", api_key="x").audio.speech

        def with_ours(count: int) -> None:
            ours.generate("\n\n".join([piece] * 64), voice="ryan", concurrency=count)

        def with_sdk(count: int) -> None:
            with ThreadPoolExecutor(count) as pool:
                list(pool.map(lambda text: sdk.create(**BODY | {"input": text}), [piece] * 64))

        gains = []
        for speak in (with_ours, with_sdk):
            speak(64)
            alone = _seconds(lambda speak=speak: speak(1))
            gains.append(
                {n: alone / _seconds(lambda n=n, speak=speak: speak(n)) / n for n in (2, 4, 8, 16)}
            )
    worst = min(gains[0].values())
    figures = "; ".join(f"N={n}: {gains[0][n]:.2f}, openai {gains[1][n]:.2f}" for n in gains[0])
    yield "Long text, N at a time", f"{worst:.2f} N times faster", "0.85 N", worst >= 0.85, figures


BUFFER_SECONDS = 0.2


async def _underruns(
    chunks: Callable[[], AsyncIterator[float]], count: int = 200
) -> tuple[int, float]:
    """Start 100 streams a second. Each plays once a 0.2 s buffer has had time to fill."""

    async def listen(delay: float) -> bool:
        await asyncio.sleep(delay)
        runs_dry, starved = None, False
        async for seconds in chunks():
            now = time.perf_counter()
            runs_dry = runs_dry or now + BUFFER_SECONDS
            starved |= now > runs_dry
            runs_dry += seconds
        return starved or runs_dry is None

    cpu, wall = time.process_time(), time.perf_counter()
    starved = await asyncio.gather(*(listen(index / 100) for index in range(count)))
    return sum(starved), (time.process_time() - cpu) / (time.perf_counter() - wall)


def many_streams() -> Iterator[Row]:
    """Each is 14 s long, and arrives at the pace of playback in chunks of 80 ms."""
    text = (TEXT * 3)[:290]

    async def measure(endpoint: str) -> list[tuple[int, float]]:
        async with (
            model(endpoint) as ours,
            openai.AsyncOpenAI(base_url=f"{endpoint}/v1", api_key="x") as sdk,
        ):

            async def with_ours() -> AsyncIterator[float]:
                async for chunk in ours.astream(text, voice="ryan"):
                    yield len(chunk.audio) / chunk.sample_rate

            async def with_sdk() -> AsyncIterator[float]:
                async with sdk.audio.speech.with_streaming_response.create(
                    **EVENTS | {"input": text}
                ) as reply:
                    async for line in reply.iter_lines():
                        if pcm := _pcm_in(line):
                            yield len(pcm) / 48000

            await ours.agenerate("Hi.", voice="ryan")
            await sdk.audio.speech.create(**BODY | {"input": "Hi."})
            return [await _underruns(with_ours), await _underruns(with_sdk)]

    with engine(real_time_factor=1, chunk_seconds=0.08) as endpoint:
        cores = os.sched_getaffinity(0)
        os.sched_setaffinity(0, {min(cores)})
        (starved, load), (theirs, their_load) = asyncio.run(measure(endpoint))
        os.sched_setaffinity(0, cores)
    figures = f"{load:.0%} of the core; openai {theirs} underruns at {their_load:.0%}"
    yield "200 real-time streams on one core", f"{starved} underruns", "0", starved == 0, figures


def memory() -> Iterator[Row]:
    """Text arrives a sentence at a time, and the audio is dropped as it comes."""
    sentences = {minutes: f"[{TEXT[:-1] + '. '!r}] * {minutes * 12}" for minutes in (10, 100)}
    with engine() as endpoint:
        ours = {
            minutes: peak_megabytes(
                model_program(endpoint) + f"for _ in model.stream({text}, voice='ryan'): pass"
            )
            for minutes, text in sentences.items()
        }
        theirs = {
            minutes: peak_megabytes(
                sdk_program(endpoint) + f"for text in {text}:\n"
                f" body = {EVENTS!r} | {{'input': text}}\n"
                " with speech.with_streaming_response.create(**body) as r:\n"
                "  for _ in r.iter_lines(): pass"
            )
            for minutes, text in sentences.items()
        }
    ratio = ours[100] / ours[10]
    figures = ", ".join(
        f"{name} {peak[10]:.0f} to {peak[100]:.0f} MB"
        for name, peak in (("VoiceHub", ours), ("openai", theirs))
    )
    yield "Memory, 10 to 100 minutes", f"{ratio:.2f}x", "flat (1.1x)", ratio <= 1.1, figures
