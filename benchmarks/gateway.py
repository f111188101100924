"""`voicehub serve` beside the LiteLLM proxy."""

import asyncio
import gc
import random
import time
from collections.abc import AsyncIterator, Iterator
from statistics import median

import httpx

from benchmarks.gateway_servers import HEADERS, OTHER_KEY, Server, litellm, voicehub
from benchmarks.harness import BODY, TEXT, Row, engine
from benchmarks.streams import _underruns

#: Of TEXT as WAV.
BYTES = 44 + 2 * 1440 * len(TEXT.replace(" ", ""))


def cost() -> Iterator[Row]:
    """Requests one after another, in five rounds that alternate between the servers."""
    with engine() as endpoint, voicehub(endpoint) as ours, litellm(endpoint) as theirs:
        cases = {
            "LiteLLM": (theirs, {}),
            "streamed": (ours, {}),
            "whole": (ours, {"stream": False}),
        }
        for server, fields in cases.values():
            assert {len(server.speak(**fields)) for _ in range(30)} == {BYTES}
        rounds = [{name: _cpu_ms(*case, 150) for name, case in cases.items()} for _ in range(5)]
        ms = {name: median(one[name] for one in rounds) for name in cases}
        mb = ours.megabytes(), theirs.megabytes()
        others = {}
        for format in ("mp3", "opus", "aac", "flac"):
            ours.speak(response_format=format)
            others[format] = _cpu_ms(ours, {"response_format": format}, 40)
        with_ffmpeg = ours.megabytes()
    for name in ("streamed", "whole"):
        ratio, figures = ms[name] / ms["LiteLLM"], f"{ms[name]:.1f} ms, LiteLLM {ms['LiteLLM']:.1f}"
        result, most = f"{ratio:.2f}x LiteLLM", 0.5 if name == "streamed" else 0.45
        yield f"Gateway CPU, {name} WAV", result, f"{most}x", ratio <= most, figures
    ratio, figures = mb[0] / mb[1], f"{mb[0]:.0f} MB, LiteLLM {mb[1]:.0f}"
    yield "Gateway memory, WAV", f"{ratio:.2f}x LiteLLM", "0.25x", ratio <= 0.25, figures
    figures = ", ".join(f"{name} {cpu:.0f} ms" for name, cpu in others.items())
    result = f"{others['mp3'] / ms['streamed']:.1f}x WAV"
    yield "Gateway CPU, MP3", result, "none", True, f"{figures}; {with_ffmpeg:.0f} MB"


def _cpu_ms(server: Server, fields: dict[str, object], count: int) -> float:
    server.connection.close()  # the server may have, while it was idle
    start = server.cpu_seconds()
    for _ in range(count):
        server.speak(**fields)
    return (server.cpu_seconds() - start) * 1000 / count


def first_byte() -> Iterator[Row]:
    """To the first byte after the header. The engine starts at 25 ms, and ends at 275."""
    with (
        engine(latency=0.02, real_time_factor=0.05) as endpoint,
        voicehub(endpoint) as ours,
        litellm(endpoint) as theirs,
    ):
        cases = {
            "direct": (Server(httpx.URL(endpoint).port or 0), {"stream_format": "audio"}),
            "VoiceHub": (ours, {}),
            "as MP3": (ours, {"response_format": "mp3"}),
            "LiteLLM": (theirs, {}),
        }
        waits: dict[str, list[float]] = {name: [] for name in cases}
        for _ in range(35):
            for name, (server, fields) in cases.items():
                start, reply = time.perf_counter(), server.ask(**fields)
                reply.read(45)
                waits[name].append((time.perf_counter() - start) * 1000)
                assert len(reply.read()) > 10_000
    ms = {name: median(times[5:]) for name, times in waits.items()}
    added = ms["VoiceHub"] - ms["direct"]
    figures = ", ".join(f"{name} {wait:.1f} ms" for name, wait in ms.items())
    yield "Gateway, added to the first byte", f"{added:+.1f} ms", "5 ms", added <= 5, figures


def cache_hit() -> Iterator[Row]:
    """To the first byte of the body, in turns with /health on the same connection."""
    waits: dict[str, list[float]] = {"/health": [], "mp3": [], "wav": []}
    with engine() as endpoint, voicehub(endpoint, cache={"dir": "cache"}) as ours:
        made = {name: ours.speak(response_format=name) for name in ("mp3", "wav")}
        for _ in range(200):
            for name, times in waits.items():
                time.sleep(0.005)
                start = time.perf_counter()
                if name in made:
                    reply = ours.ask(response_format=name)
                else:
                    ours.connection.request("GET", name)
                    reply = ours.connection.getresponse()
                first = reply.read(1)
                times.append((time.perf_counter() - start) * 1000)
                data = first + reply.read()
                if name in made:
                    assert (reply.getheader("x-voicehub-cache"), data) == ("hit", made[name])
    ms = {name: median(times) for name, times in waits.items()}
    added = max(ms["mp3"], ms["wav"]) - ms["/health"]
    figures = ", ".join(f"{name} {wait:.1f} ms" for name, wait in ms.items())
    yield (
        "A cache hit's first byte, after /health's",
        f"{added:+.1f} ms",
        "3 ms",
        added <= 3,
        figures,
    )


def many_streams() -> Iterator[Row]:
    """200 are the target. If some run dry, fewer are tried, to find how many a core carries."""
    for count in (200, 150, 100):
        starved, figures = _streams(count)
        measure = f"Gateway, {count} real-time PCM streams"
        yield measure, f"{starved} underruns", "0", not starved, figures
        if not starved:
            break


def _streams(count: int) -> tuple[int, str]:
    """Each is 14 s long, and leaves the engine at the pace of playback in chunks of 80 ms."""
    text = (TEXT * 3)[:290]
    body = BODY | {"input": text, "response_format": "pcm"}

    async def measure(port: int) -> int:
        url, limits = f"http://127.0.0.1:{port}/v1/audio/speech", httpx.Limits(max_connections=None)
        async with httpx.AsyncClient(headers=HEADERS, limits=limits, timeout=60) as http:

            async def chunks() -> AsyncIterator[float]:
                async with http.stream("POST", url, json=body) as reply:
                    async for pcm in reply.aiter_raw():
                        yield len(pcm) / 48000
                assert reply.num_bytes_downloaded == 2 * 1440 * len(text.replace(" ", ""))

            return (await _underruns(chunks, count))[0]

    with engine(real_time_factor=1, chunk_seconds=0.08) as endpoint, voicehub(endpoint) as ours:
        ours.speak(input="Hi.")
        gc.freeze()  # a full collection in the listener would make every stream look late
        cpu, wall = ours.cpu_seconds(), time.perf_counter()
        starved = asyncio.run(measure(ours.port))
        load = (ours.cpu_seconds() - cpu) / (time.perf_counter() - wall)
        return starved, f"{load:.0%} of a core, {ours.megabytes():.0f} MB"


def fairness() -> Iterator[Row]:
    """One key keeps 24 requests at a model with 2 slots. Another asks 20 times, at any moment."""
    body, chance = BODY | {"response_format": "pcm"}, random.Random(0)

    async def measure(port: int) -> tuple[float, float, list[float]]:
        url = f"http://127.0.0.1:{port}/v1/audio/speech"
        async with httpx.AsyncClient(timeout=60, trust_env=False) as http:

            async def ask(headers: dict[str, str]) -> tuple[float, float]:
                start = time.perf_counter()
                async with http.stream("POST", url, json=body, headers=headers) as reply:
                    first = time.perf_counter() - start  # the status comes with the first audio
                    assert len(await reply.aread()) == BYTES - 44
                return first * 1000, (time.perf_counter() - start) * 1000

            async def flood() -> None:
                for _ in range(20):
                    await ask(HEADERS)

            alone = [await ask(HEADERS) for _ in range(11)][1:]
            flooding, waits = [asyncio.create_task(flood()) for _ in range(24)], []
            await asyncio.sleep(1)
            for _ in range(20):
                await asyncio.sleep(chance.random() * 0.3)
                waits.append((await ask({"authorization": f"Bearer {OTHER_KEY}"}))[0])
            assert all(task.cancel() for task in flooding), "The flood ended early."
            await asyncio.wait(flooding)
            return median(first for first, _ in alone), median(whole for _, whole in alone), waits

    with (
        engine(latency=0.05, real_time_factor=0.05) as endpoint,
        voicehub(endpoint, concurrency=2) as ours,
    ):
        usual, whole, waits = asyncio.run(measure(ours.port))
    worst, bound = max(waits), 1.5 * usual + whole
    figures = f"median {median(waits):.0f} ms; alone {usual:.0f} ms, and {whole:.0f} for a request"
    measured = "First audio while another key floods"
    yield measured, f"{worst:.0f} ms at worst", f"{bound:.0f} ms", worst <= bound, figures


def memory() -> Iterator[Row]:
    """Every text differs. Of each 20 requests, one is MP3, one is refused and one is hung up on."""
    with engine() as endpoint, voicehub(endpoint) as ours:
        mb = {}
        for number in range(1, 10_001):
            text = f"Parcel {number} is here."
            if number % 20 == 1:
                assert b"no model" in ours.ask(model=text).read()
            elif number % 20 == 2:
                ours.ask(input=f"{text} {TEXT}").close()
                ours.connection.close()
            else:
                ours.speak(input=text, response_format="mp3" if number % 20 == 3 else "wav")
            if number in (1000, 5000, 10_000):
                mb[number] = ours.megabytes()
    ratio = mb[10_000] / mb[1000]
    figures = ", ".join(f"{size:.1f} MB at {number:,}" for number, size in mb.items())
    yield "Gateway memory, 10,000 requests", f"{ratio:.2f}x", "flat (1.05x)", ratio <= 1.05, figures
