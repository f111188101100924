"""From the text side's frames to sound, a layer at a time. This is four fifths of Kokoro's work.

`export` takes the layers out of the makers' graph, and `network` joins them up again. Each runs on
an `Engine`: the `compiled` kernel, or else `tiled`, which needs only onnxruntime.
"""

from collections import defaultdict
from typing import Any

import numpy as np

from voicehub.plugin import End, Samples
from voicehub_kokoro.decoder.engine import Engine
from voicehub_kokoro.decoder.network import HOP, WINDOW, Network
from voicehub_kokoro.decoder.repeats import Repeats
from voicehub_phonemes import Prepared


class Decoder:
    """It holds no state of an utterance, so any number of callers share its weights."""

    def __init__(self, engine: Engine, parts: Prepared) -> None:
        self._engine, self._parts = engine, parts
        groups: defaultdict[str, dict[str, Any]] = defaultdict(dict)
        for name, array in parts.arrays.items():
            layer, _, part = name.rpartition(":")
            groups[layer][part] = array
        self._constants = groups.pop("")
        self._layers = {
            name: engine.unpack(facts, groups[name])
            for name, facts in parts.facts["layers"].items()
        }

    def sound(self, made: list[Samples], end: End, threads: int) -> Samples:
        """The samples, from what the text side made."""
        given = dict(zip(self._parts.facts["given"], made, strict=True)) | self._constants
        given["source"] = self._spectra(given["signal"].ravel(), end, threads)
        with self._engine.work(self._parts.sessions, end, threads) as work:
            return Network(self._layers, given, work).sound()

    def _spectra(self, signal: Samples, end: End, threads: int) -> Samples:
        windows = np.lib.stride_tricks.sliding_window_view(signal, WINDOW)[::HOP]
        repeats = Repeats(windows, 0)
        inputs = {"windows": repeats.shortened(windows).reshape(1, -1)}
        (spectra,) = self._parts.sessions["spectra"].run(inputs, end, threads)
        return repeats.restored(spectra[0].T)
