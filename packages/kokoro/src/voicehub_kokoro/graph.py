"""Kokoro's graph: an utterance's samples, and where its phonemes lie in them."""

from pathlib import Path

import numpy as np

from voicehub import InvalidInputError
from voicehub.plugin import End, OnnxSession, Samples
from voicehub_kokoro.fusion import fuse

SAMPLE_RATE = 24000
_FRAME = 600
# The sound comes this many frames before the place that the durations give it.
_EARLY = 2
# Silence is what lies 50 dB below the peak. This many frames of it are kept before the sound.
_SILENCE, _LEAD = 0.003, 2


class Graph:
    def __init__(self, file: Path) -> None:
        import onnx

        model = onnx.load(file, "protobuf")
        rounded = {node.output[0] for node in model.graph.node if node.op_type == "Round"}
        durations = [node.output[0] for node in model.graph.node if rounded & {*node.input}]
        inputs = {tensor.name for tensor in model.graph.input}
        if len(durations) != 1 or inputs != {"input_ids", "style", "speed"}:
            raise InvalidInputError(f"{file} is not onnx-community's export of Kokoro-82M.")
        fuse(model.graph)
        self._session = OnnxSession(model, [model.graph.output[0].name, *durations])

    def speak(
        self, ids: list[int], styles: Samples, speed: float, end: End
    ) -> tuple[list[float], Samples]:
        """The samples at which the phonemes start and the last one ends; and the audio."""
        inputs = {
            "input_ids": np.array([[0, *ids, 0]], np.int64),
            "style": styles[None, len(ids) - 1],
            "speed": np.array([speed], np.float32),
        }
        samples, durations = (tensor.ravel() for tensor in self._session.run(inputs, end))
        sizes = abs(samples)
        first, last = np.flatnonzero(~(sizes < _SILENCE * sizes.max()))[[0, -1]]
        # It opens with 0.3 s of silence, which would delay a stream and double every pause.
        start = max(first - _LEAD * _FRAME, 0)
        edges = ((durations.cumsum()[:-1] - _EARLY) * _FRAME).clip(first, last) - start
        return edges.tolist(), samples[start:].clip(-1, 1)
