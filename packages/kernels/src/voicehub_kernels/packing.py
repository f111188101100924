"""From a layer's weights to the arrays that the C code reads."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from voicehub_kernels.layout import Bytes, Floats, Layout, aligned_bytes

#: Smaller weights are dropped. Their products could be subnormal, which is slow on many CPUs.
NEGLIGIBLE = 1e-30


def pack(layout: Layout, weight: Floats, bias: Floats, alpha: Floats | None) -> Bytes:
    """`weight` is [outputs, inputs, taps]."""
    packed = aligned_bytes(layout.size)
    packed[:] = 0
    arrays = layout.arrays(packed)
    arrays["bias"][: layout.outputs] = bias
    if alpha is not None:
        # As alpha nears zero, so does sin(alpha x)^2 / alpha.
        inverse = np.divide(1, alpha, out=np.zeros_like(alpha), where=abs(alpha) > NEGLIGIBLE)
        arrays["snake"][:, : layout.inputs] = alpha / np.pi, inverse

    padded = np.zeros((layout.padded_outputs, layout.padded_inputs, layout.taps), np.float32)
    padded[: layout.outputs, : layout.inputs] = weight
    padded[abs(padded) < NEGLIGIBLE] = 0
    if layout.method == "direct":
        arrays["weights"][:] = _panels(padded, layout.panel)
    elif layout.method == "spectral":
        by_tap = _panels(padded, layout.panel).swapaxes(0, 1).reshape(layout.taps, -1)
        planes = arrays["weights"].reshape(-1, by_tap.shape[1])
        np.matmul(_plane_table(layout.taps, layout.points), by_tap, out=planes)
    else:
        _quantize(padded, layout.panel, arrays)
    packed.flags.writeable = False
    return packed


def _panels(weight: NDArray[Any], panel: int) -> NDArray[Any]:
    """[outputs, inputs, taps] as [panels, taps, inputs, panel]."""
    return weight.reshape(-1, panel, *weight.shape[1:]).transpose(0, 3, 2, 1)


def _plane_table(taps: int, points: int) -> Floats:
    """[planes, taps]: what each tap gives to each plane of `c/spectral.h`."""
    turns = np.outer(np.arange(points // 2 + 1), np.arange(taps)) / points
    spectrum = np.exp(2j * np.pi * turns) / points
    planes = [spectrum[0].real, spectrum[-1].real]
    for c, d in zip(spectrum[1:-1].real, spectrum[1:-1].imag, strict=True):
        planes += c, d - c, c + d
    return np.array(planes, np.float32)


def _quantize(weight: Floats, panel: int, arrays: dict[str, NDArray[Any]]) -> None:
    steps = np.maximum(abs(weight).max(axis=(1, 2)) / 127, NEGLIGIBLE)
    integers = np.rint(weight / steps[:, None, None]).astype(np.int8)
    panels, taps, fours, _, _ = arrays["weights"].shape
    by_four = _panels(integers, panel).reshape(panels, taps, fours, 4, panel)
    arrays["weights"][:] = by_four.swapaxes(3, 4)
    arrays["steps"][:] = steps
    arrays["integer_sums"][:] = integers.sum(axis=(1, 2), dtype=np.int64)
    arrays["tap_sums"][:] = weight.sum(axis=2).T
