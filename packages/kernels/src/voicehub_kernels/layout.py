"""A layer's sizes, and where each of its arrays lies in one block of bytes."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Bytes = NDArray[np.uint8]

#: Raise this when the packed arrays change, so that stored layers are made again.
VERSION = 1
#: In the order of `c/layer.h`.
METHODS = ("direct", "spectral", "quantized")
#: A cache line, in bytes. A vector that lies across two is slower to read.
ALIGNMENT = 64
#: No size may pass this, so that none of the C code's products of sizes can overflow.
LARGEST = 1 << 16


def round_up(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple


def aligned_bytes(size: int) -> Bytes:
    block = np.empty(size + ALIGNMENT, np.uint8)
    return block[-block.ctypes.data % ALIGNMENT :][:size]


@dataclass(frozen=True)
class Layout:
    """All of a layer but its arrays. The C code trusts whatever passes the checks here."""

    method: str
    inputs: int
    outputs: int
    taps: int
    dilation: int
    left: int
    right: int
    points: int
    slope: float
    snake: bool
    #: The library's panel, in output channels.
    panel: int
    #: A transposed layer's row of output is `stride` rows, and its ends are then cut off.
    stride: int = 0
    cut_left: int = 0
    cut_right: int = 0

    def __post_init__(self) -> None:
        positive = ("inputs", "outputs", "taps", "dilation", "panel")
        for name in (*positive, "left", "right", "points", "stride", "cut_left", "cut_right"):
            value, least = getattr(self, name), int(name in positive)
            if not isinstance(value, int | np.integer) or not least <= value <= LARGEST:
                raise ValueError(f"A layer's {name} must be {least} to {LARGEST}, not {value!r}.")
            object.__setattr__(self, name, int(value))  # JSON takes none of numpy's
        if self.method not in METHODS:
            raise ValueError(f"There is no method {self.method!r}.")
        if self.method == "spectral" and (
            self.points not in (8, 16, 32) or self.points < self.taps
        ):
            raise ValueError(
                f"points must be 0, 8, 16 or 32, and no fewer than the {self.taps} taps, "
                f"not {self.points}."
            )

    @property
    def padded_inputs(self) -> int:
        return round_up(self.inputs, 16)

    @property
    def padded_outputs(self) -> int:
        return round_up(self.outputs, self.panel)

    @property
    def size(self) -> int:
        """The bytes of all the arrays."""
        return sum(_size(kind, shape) for kind, shape in self._parts().values())

    def out_rows(self, rows: int) -> int:
        return rows + self.left + self.right - (self.taps - 1) * self.dilation

    def arrays(self, packed: Bytes) -> dict[str, NDArray[Any]]:
        """Views of `packed`, named as in `c/layer.h`."""
        arrays, start = {}, 0
        for name, (kind, shape) in self._parts().items():
            arrays[name] = np.frombuffer(packed, kind, math.prod(shape), start).reshape(shape)
            start += _size(kind, shape)
        return arrays

    def _parts(self) -> dict[str, tuple[str, tuple[int, ...]]]:
        inputs, outputs = self.padded_inputs, self.padded_outputs
        panels = outputs // self.panel
        parts: dict[str, tuple[str, tuple[int, ...]]] = {"bias": ("f4", (outputs,))}
        if self.snake:
            parts["snake"] = "f4", (2, inputs)
        if self.method == "direct":
            parts["weights"] = "f4", (panels, self.taps, inputs, self.panel)
        elif self.method == "spectral":
            parts["weights"] = "f4", (self.points // 2 * 3 - 1, panels, inputs, self.panel)
        else:
            parts["weights"] = "i1", (panels, self.taps, inputs // 4, self.panel, 4)
            parts["steps"] = parts["integer_sums"] = "f4", (outputs,)
            parts["tap_sums"] = "f4", (inputs, outputs)
        return parts


def _size(kind: str, shape: tuple[int, ...]) -> int:
    return round_up(np.dtype(kind).itemsize * math.prod(shape), ALIGNMENT)
