"""Piper beside piper-tts, and Kokoro beside kokoro-onnx: the same graph and threads, in turns."""

import asyncio
import os
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import numpy as np

from benchmarks.harness import Row
from voicehub import AutoModelForTextToSpeech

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
STEADY = {"noise_scale": 0, "noise_w_scale": 0}  # so that both make speech of the same length


class Cost(NamedTuple):
    first_audio: float
    cpu: float
    seconds: float


def _threads() -> int:
    """VoiceHub reads the variable, and the peer is given the same number."""
    return int(os.environ.setdefault("OMP_NUM_THREADS", "1"))


def _session(graph: Path) -> Any:
    import onnxruntime

    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = _threads()
    return onnxruntime.InferenceSession(str(graph), settings)


def _in_turns(rounds: int, rate: int, *speakers: Callable[[], Iterable[Any]]) -> list[Cost]:
    """The median cost of each, after one round that warms it."""
    # On one thread, CPU time is what the wait would be on an idle machine.
    clock = time.process_time if _threads() == 1 else time.perf_counter

    def cost(speak: Callable[[], Iterable[Any]]) -> Cost:
        start, cpu = clock(), time.process_time()
        arrivals = [(clock() - start, len(samples)) for samples in speak()]
        return Cost(arrivals[0][0], time.process_time() - cpu, sum(n for _, n in arrivals) / rate)

    results = [[cost(speak) for speak in speakers] for _ in range(rounds + 1)][1:]
    return [Cost(*map(median, zip(*costs, strict=True))) for costs in zip(*results, strict=True)]


def _row(measure: str, ours: float, theirs: float, peer: str, target: float, more: str = "") -> Row:
    figures = f"VoiceHub {ours * 1000:,.0f} ms, {peer} {theirs * 1000:,.0f} ms{more}"
    return measure, f"{ours / theirs:.2f}x {peer}", f"{target:g}x", ours <= target * theirs, figures


def piper() -> Iterator[Row]:
    from piper import PiperVoice, SynthesisConfig

    from voicehub_piper.voices import REPOSITORY, voices_of

    graph, _ = voices_of(REPOSITORY).find(None)
    peer = PiperVoice(_session(graph), PiperVoice.load(graph).config)
    model, settings = AutoModelForTextToSpeech.from_pretrained(graph), SynthesisConfig(**STEADY)
    for (length, text), target in zip(SENTENCES.items(), (0.4, 0.6), strict=True):
        theirs, stream, whole = _in_turns(
            15,
            peer.config.sample_rate,
            lambda text=text: (c.audio_float_array for c in peer.synthesize(text, settings)),
            lambda text=text: (chunk.audio for chunk in model.stream(text, **STEADY)),
            lambda text=text: [model.generate(text, **STEADY).audio],
        )
        name, more = f"Piper, {length} sentence", f"; {stream.seconds:.1f} s of audio"
        first = stream.first_audio, theirs.first_audio
        yield _row(f"{name}: first audio", *first, "piper-tts", target, more)
        yield _row(f"{name}: CPU, streamed", stream.cpu, theirs.cpu, "piper-tts", 1.2)
        yield _row(f"{name}: CPU of `generate`", whole.cpu, theirs.cpu, "piper-tts", 1.05)


def kokoro() -> Iterator[Row]:
    for name, graph in {"quantised": "model_quantized", "full": "model"}.items():
        ours, theirs = _kokoro(graph)
        more = f"; {ours.seconds:.1f} and {theirs.seconds:.1f} s of audio"
        yield _row(f"Kokoro, {name}: CPU", ours.cpu, theirs.cpu, "kokoro-onnx", 1, more)
        first = ours.first_audio, theirs.first_audio
        yield _row(f"Kokoro, {name}: first audio", *first, "kokoro-onnx", 0.5)


def _kokoro(graph: str) -> list[Cost]:
    from kokoro_onnx import Kokoro
    from packages.kokoro.tests.kokoro_folder import kokoro_folder

    folder = kokoro_folder(graph)
    with tempfile.TemporaryDirectory() as scratch:
        styles = np.fromfile(folder / "voices/af_heart.bin", np.float32).reshape(-1, 1, 256)
        np.savez(voices := f"{scratch}/voices.npz", af_heart=styles)
        peer = Kokoro.from_session(_session(folder / f"onnx/{graph}.onnx"), voices)

        def theirs() -> Iterator[Any]:
            stream = peer.create_stream(PARAGRAPH, "af_heart")
            with asyncio.Runner() as runner:
                while chunk := runner.run(_next(stream)):
                    yield chunk[0]

        model = AutoModelForTextToSpeech.from_pretrained(folder)
        return _in_turns(3, 24000, lambda: (c.audio for c in model.stream(PARAGRAPH)), theirs)


async def _next(stream: Any) -> Any:
    return await anext(stream, None)
