"""Kokoro beside kokoro-onnx, and beside the makers' graph run whole, with its steps fused."""

import asyncio
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.cpu_voices import (
    PARAGRAPH,
    in_turns,
    on_path,
    paths,
    peer_session,
    ratio_row,
    threads,
)
from benchmarks.harness import Row, peak_megabytes
from voicehub import AutoModelForTextToSpeech
from voicehub.plugin import End, OnnxSession

SENTENCE = "Most of the passengers stood outside and watched the little white houses grow smaller."
RATE, VOICE = 24000, "af_heart"
#: The most CPU for each path, as a share of kokoro-onnx's.
TARGETS = {"avx512": 0.3, "avx2": 0.45, "portable": 0.58, "none": 0.58, "int8": 0.23}

Speaker = Callable[[], Iterator[Any]]


def cpu() -> Iterator[Row]:
    from voicehub_kernels import find_kernel

    speakers = {path: ours(PARAGRAPH, path) for path in paths()}
    if (kernel := find_kernel("int8")) and kernel.precision == "int8":
        speakers["int8"] = ours(PARAGRAPH, kernel.name, precision="int8")
    peer, *costs = in_turns(2, RATE, _peer(PARAGRAPH, "model"), *speakers.values())
    for path, cost in zip(speakers, costs, strict=True):
        name = "Kokoro, " + path.replace("none", "no kernel")
        more = f"; {cost.seconds:.1f} and {peer.seconds:.1f} s of audio"
        yield ratio_row(f"{name}: CPU", cost.cpu, peer.cpu, "kokoro-onnx", TARGETS[path], more)
        figures = f"first audio after {cost.first_audio:.2f} s; threads: {threads()}"
        spare = cost.in_hand
        yield f"{name}: speech in hand", f"{spare:.1f} s", "no gap", spare > 0, figures


def first_audio() -> Iterator[Row]:
    before, now = in_turns(5, RATE, whole_graph(SENTENCE), ours(SENTENCE))
    times, more = (now.first_audio, before.first_audio), f"; {now.seconds:.1f} s of audio"
    yield ratio_row("Kokoro, a sentence: first audio", *times, "the whole graph", 0.33, more)


def quantized() -> Iterator[Row]:
    graph = "model_quantized"
    peer, cost = in_turns(3, RATE, _peer(SENTENCE, graph), ours(SENTENCE, graph=graph))
    yield ratio_row("Kokoro, the makers' 8-bit graph: CPU", cost.cpu, peer.cpu, "kokoro-onnx", 1)


def memory() -> Iterator[Row]:
    def peak(speaker: str, cache: str) -> float:
        return peak_megabytes(
            f"import os; os.environ['VOICEHUB_CACHE_DIR'] = {cache!r}\n"
            f"from benchmarks.kokoro_speed import *\nlist({speaker}(SENTENCE)())"
        )

    with tempfile.TemporaryDirectory() as cache:
        before, first, later = (peak(name, cache) for name in ("whole_graph", "ours", "ours"))
    figures = f"{first:,.0f} MB on first use, then {later:,.0f} MB; whole, {before:,.0f} MB"
    ratio = max(first, later) / before
    yield "Kokoro: peak memory", f"{ratio:.2f}x the whole graph", "1x", ratio <= 1, figures


def ours(text: str, path: str = "", graph: str = "model", **settings: Any) -> Speaker:
    model = AutoModelForTextToSpeech.from_pretrained(_folder(graph), **settings)
    with on_path(path):
        model.load()
    return lambda: (chunk.audio for chunk in model.stream(text))


def whole_graph(text: str) -> Speaker:
    """Its phonemes are made beforehand, where ours count."""
    from benchmarks.kokoro_exact import graph_inputs
    from voicehub_kokoro.parts import read_parts

    inputs = graph_inputs(_folder("model"), VOICE, text, 1)
    whole = read_parts(_folder("model") / "onnx/model.onnx", None).graphs["model"]
    session = OnnxSession(whole, ["waveform"])
    return lambda: (audio.ravel() for audio in session.run(inputs, End()))


def _peer(text: str, graph: str) -> Speaker:
    from kokoro_onnx import Kokoro

    folder = _folder(graph)
    styles = np.fromfile(folder / f"voices/{VOICE}.bin", np.float32).reshape(-1, 1, 256)
    with tempfile.NamedTemporaryFile(suffix=".npz") as voices:
        np.savez(voices.name, **{VOICE: styles})
        peer = Kokoro.from_session(peer_session(folder / f"onnx/{graph}.onnx"), voices.name)

    def speak() -> Iterator[Any]:
        stream = peer.create_stream(text, styles)
        with asyncio.Runner() as runner:
            while chunk := runner.run(_next(stream)):
                yield chunk[0]

    return speak


async def _next(stream: Any) -> Any:
    return await anext(stream, None)


def _folder(graph: str) -> Path:
    from packages.kokoro.tests.kokoro_folder import kokoro_folder

    return kokoro_folder(graph)
