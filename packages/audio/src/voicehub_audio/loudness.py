"""Loudness and true peak as EBU R 128 defines them, from FFmpeg's meter."""

import gc
import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import BinaryIO, cast

import av
import av.filter
import numpy as np

from voicehub.plugin import Samples

#: What the meter gives for silence, and for less than 0.4 s of sound.
UNMEASURED = -70
_SHORTEST = 0.4


@dataclass(frozen=True)
class Loudness:
    """Of a whole programme."""

    lufs: float
    #: In dBTP: the highest point of the wave, which may lie between two samples.
    true_peak: float


def measure(blocks: Iterable[Samples], rate: int) -> Loudness:
    """Measure mono audio, one block at a time."""
    # It reports on each whole tenth of a second, so silence pushes the end through.
    found = _metered(chain(blocks, [np.zeros(rate // 10, np.float32)]), rate, "true")
    peak = max(float(found.get("lavfi.r128.true_peak", 0)), 1e-6)
    return Loudness(float(found.get("lavfi.r128.I", UNMEASURED)), 20 * math.log10(peak))


def clip_level(samples: Samples, rate: int) -> float | None:
    """In LUFS, or None for silence. A clip that is too short for the meter is repeated."""
    if not (peak := float(np.abs(samples).max(initial=0))):
        return None
    if len(samples) < _SHORTEST * rate:
        samples = np.resize(samples, 3 * rate)
    gc.collect(1)  # the last call's graph is a reference cycle, whose size the collector cannot see
    # At full scale, faint speech is not taken for silence.
    found = _metered([samples / np.float32(peak)], rate, "none")
    return float(found["lavfi.r128.I"]) + 20 * math.log10(peak)


def _metered(blocks: Iterable[Samples], rate: int, peak: str) -> dict[str, str]:
    graph = av.filter.Graph()
    source = graph.add_abuffer(format="flt", sample_rate=rate, layout="mono")
    meter = graph.add("ebur128", f"metadata=1:peak={peak}")
    graph.link_nodes(source, meter, graph.add("abuffersink")).configure()
    found: dict[str, str] = {}
    for block in filter(len, blocks):
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(block[None]), "flt", "mono")
        frame.sample_rate = rate
        graph.push(frame)
        with suppress(BlockingIOError):
            while True:
                found = cast(av.AudioFrame, graph.pull()).metadata or found
    return found


def measure_file(file: BinaryIO) -> Loudness:
    """Measure a mono file as it is decoded, since a codec moves both figures."""
    file.seek(0)
    with av.open(file, "r") as source:
        floats = av.AudioResampler("flt")
        frames = (part for frame in source.decode(audio=0) for part in floats.resample(frame))
        blocks = (cast(Samples, frame.to_ndarray()[0]) for frame in frames)
        return measure(blocks, source.streams.audio[0].codec_context.sample_rate)
