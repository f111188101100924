"""Kokoro's graph: an utterance's samples, and where its phonemes lie in them."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from voicehub.plugin import End, Samples
from voicehub_kernels import find_kernel
from voicehub_kokoro.decoder import Decoder
from voicehub_kokoro.decoder.compiled import Compiled
from voicehub_kokoro.decoder.engine import Engine
from voicehub_kokoro.decoder.tiled import Tiled
from voicehub_phonemes import Parts, prepare, take_cores, usable_cores

SAMPLE_RATE = 24000
_FRAME = 600
# The sound comes this many frames before the place that the durations give it.
_EARLY = 2
# Silence is what lies 50 dB below the peak. This many frames of it are kept before the sound.
_SILENCE, _LEAD = 0.003, 2


class Graph:
    def __init__(self, file: Path, device: str = "cpu", precision: str = "exact") -> None:
        engine = _engine(precision) if device == "cpu" else None
        build = partial(_read_parts, engine=engine)
        self._parts = prepare(file, build, variant=engine.key if engine else "", device=device)
        self._decoder = Decoder(engine, self._parts) if engine and self._parts.facts else None
        #: What computes the speech, and at which precision in fact.
        self.path = engine.name if engine and self._decoder else "onnxruntime"
        self.precision = engine.precision if engine and self._decoder else "exact"

    def speak(
        self, ids: list[int], styles: Samples, speed: float, end: End
    ) -> tuple[list[float], Samples]:
        """The samples at which the phonemes start and the last one ends; and the audio."""
        inputs = {
            "input_ids": np.array([[0, *ids, 0]], np.int64),
            "style": styles[None, len(ids) - 1],
            "speed": np.array([speed], np.float32),
        }
        samples, durations = self.run(inputs, end)
        sizes = abs(samples)
        first, last = np.flatnonzero(~(sizes < _SILENCE * sizes.max()))[[0, -1]]
        # It opens with 0.3 s of silence, which would delay a stream and double every pause.
        start = max(first - _LEAD * _FRAME, 0)
        edges = ((durations.cumsum()[:-1] - _EARLY) * _FRAME).clip(first, last) - start
        return edges.tolist(), samples[start:].clip(-1, 1)

    def run(self, inputs: dict[str, Any], end: End) -> tuple[Samples, Samples]:
        """What the makers' graph gives for its inputs: the samples, and each phoneme's frames."""
        # onnxruntime's sums depend on its threads, and a last digit of the pitch changes the take.
        # So that the take does not depend on other callers, their number is fixed.
        fixed = 1 if self._decoder else usable_cores()
        with take_cores(end):
            durations, *made = self._parts.sessions["model"].run(inputs, end, fixed)
        if not self._decoder:
            return made[0].ravel(), durations.ravel()
        # A second step, so that a caller who has come meanwhile gets a share of the cores.
        with take_cores(end) as threads:
            return self._decoder.sound(made, end, threads), durations.ravel()


def _engine(precision: str) -> Engine:
    kernel = find_kernel(precision)
    return Compiled(kernel) if kernel else Tiled()


def _read_parts(file: Path, engine: Engine | None) -> Parts:
    from voicehub_kokoro.parts import read_parts  # it imports onnx, which takes half a second

    return read_parts(file, engine)
