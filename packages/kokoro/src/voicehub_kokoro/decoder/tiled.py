"""Layers in standard ONNX, for where there is no compiled kernel.

A convolution becomes three matrix products over tiles of rows, with a third of the arithmetic. One
small graph serves every layer, and is given a strip of rows that fits the CPU's cache.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from voicehub.plugin import End, Samples
from voicehub_kokoro.decoder.engine import Layer, Statistics
from voicehub_kokoro.decoder.transform import transform
from voicehub_phonemes import Session

_Packed: TypeAlias = Mapping[str, Any]

_GRAPH = """
<ir_version: 8, opset_import: ["" : 17]>
layer (
    float[rows, in] x, float[in] scale, float[in] shift, float slope, int64[4] padding,
    int64[size, tiles] places, float[points, size] inputs, int64[3] by_point,
    float[points, in, out] weight, float[step, points] outputs, int64[2] by_row,
    int64[made] order, float[out] bias
) => (float[made, out] y) {
    scaled = Mul(x, scale)
    shifted = Add(scaled, shift)
    ACTIVATION
    padded = Pad(active, padding)
    tiles = Gather(padded, places)
    flat_tiles = Flatten(tiles)
    flat_values = MatMul(inputs, flat_tiles)
    values = Reshape(flat_values, by_point)
    products = MatMul(values, weight)
    flat_products = Flatten(products)
    flat_results = MatMul(outputs, flat_products)
    results = Reshape(flat_results, by_row)
    ordered = Gather(results, order)
    y = Add(ordered, bias)
}
"""
_ACTIVATIONS = {
    "leaky": "active = PRelu(shifted, slope)",
    # Its `a` is in the scale and the shift, and its `1 / a` in the weights.
    "snake": "sine = Sin(shifted)  square = Mul(sine, sine)  active = Add(shifted, square)",
}
# By a layer's taps: its transform's real points, and its pairs of complex ones.
_POINTS = {1: (1, 0), 2: (4, 0), 3: (10, 0), 4: (8, 0), 7: (12, 2), 11: (12, 5)}
# Each point is another matrix of weights. Wide layers have too few rows to repay reading many.
_WIDE, _WIDE_POINTS = 512, {1: (1, 0), 2: (4, 0), 3: (4, 0)}
_STRIP = 240  # tiles


class Tiled:
    name, precision, key = "onnxruntime (tiled)", "exact", "tiled"

    def graphs(self) -> dict[str, Any]:
        from onnx.parser import parse_model

        return {
            name: parse_model(_GRAPH.replace("ACTIVATION", steps))
            for name, steps in _ACTIVATIONS.items()
        }

    def pack(self, layer: Layer) -> tuple[dict[str, Any], dict[str, Any]]:
        _, channels, taps = layer.weight.shape
        matrices = transform(taps, *(_WIDE_POINTS if channels >= _WIDE else _POINTS)[taps])
        weight = np.tensordot(matrices.taps, layer.weight.T, 1)
        arrays = {
            "inputs": matrices.inputs,
            "weight": weight if layer.snake is None else weight / layer.snake[:, None],
            "outputs": matrices.outputs,
            "bias": layer.bias,
            "slope": np.array([layer.slope], np.float32),
            **({} if layer.snake is None else {"snake": layer.snake}),
        }
        return {"dilation": layer.dilation, "padding": layer.padding}, arrays

    def unpack(self, facts: dict[str, Any], arrays: dict[str, Any]) -> _Packed:
        return facts | arrays

    def work(self, sessions: Mapping[str, Session], end: End, threads: int) -> nullcontext[_Work]:
        return nullcontext(_Work(sessions, end, threads))


class _Work:
    def __init__(self, sessions: Mapping[str, Session], end: End, threads: int) -> None:
        self._sessions, self._end, self._threads = sessions, end, threads

    def empty(self, rows: int, channels: int) -> Samples:
        return np.empty((rows, channels), np.float32)

    def measure(self, x: Samples) -> Statistics:
        # Float32 keeps its digits in short sums, of values that lie around zero.
        strips = np.array_split(x, len(x) // 1024 + 1)
        centre, sums = x[:: len(x) // 64 + 1].mean(0), np.zeros((2, x.shape[1]))
        for strip in (strip - centre for strip in strips):
            sums += np.einsum("tc->c", strip), np.einsum("tc,tc->c", strip, strip)
        mean, square = sums / len(x)
        return centre + mean, square - mean**2

    def run_measured(self, layer: _Packed, x: Samples, **how: Any) -> tuple[Samples, Statistics]:
        y = self.run(layer, x, **how)
        return y, self.measure(y)

    def run(
        self,
        layer: _Packed,
        x: Samples,
        *,
        scale: Any = 1.0,
        shift: Any = 0.0,
        add: Sequence[Samples] = (),
        out: Samples | None = None,
    ) -> Samples:
        (points, size), step = layer["inputs"].shape, len(layer["outputs"])
        _, channels, width = layer["weight"].shape
        dilation, (left, right) = layer["dilation"], layer["padding"]
        reach = (size - step) * dilation
        if out is None:
            out = self.empty(left + len(x) + right - reach, width)
        factor = layer.get("snake", np.ones(channels))
        session = self._sessions["snake" if "snake" in layer else "leaky"]
        inputs = {name: layer[name] for name in ("inputs", "weight", "outputs", "bias", "slope")}
        inputs["scale"], inputs["shift"] = np.array([scale * factor, shift * factor], np.float32)
        inputs["by_point"] = np.array([points, -1, channels], np.int64)
        inputs["by_row"] = np.array([-1, width], np.int64)
        group = step * dilation  # the rows that `dilation` interleaved tiles make
        groups = -(-len(out) // group)
        each = -(-groups // -(-groups * dilation // _STRIP))
        for start in range(0, len(out), each * group):
            strip = out[start : start + each * group]
            places, order = _tiling(size, step, dilation, -(-len(strip) // group))
            first, stop = start - left, start - left + len(order) + reach
            rows, before = x[max(first, 0) : stop], max(-first, 0)
            padding = np.array([before, 0, stop - first - before - len(rows), 0], np.int64)
            inputs |= {
                "x": rows,
                "padding": padding,
                "places": places,
                "order": order[: len(strip)],
            }
            (y,) = session.run(inputs, self._end, self._threads)
            for other in add:
                y += other[start : start + len(strip)]
            strip[:] = y
        return out


@lru_cache(256)
def _tiling(size: int, step: int, dilation: int, groups: int) -> tuple[Any, Any]:
    """The row at each place in each tile, and which of the tiles' results each row is."""
    firsts = np.add.outer(np.arange(groups) * step * dilation, np.arange(dilation)).ravel()
    places = np.add.outer(np.arange(size) * dilation, firsts).astype(np.int64)
    return places, places[:step].argsort(None).astype(np.int64)
