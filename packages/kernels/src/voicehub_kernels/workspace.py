"""Running layers: the checks on each array, the scratch memory and the threads."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voicehub import LLMBackendRequestError
from voicehub.plugin import End
from voicehub_kernels.convolution import Convolution
from voicehub_kernels.layout import Floats, Layout, aligned_bytes
from voicehub_kernels.library import Call, library_file, open_library

Doubles = NDArray[np.float64]
#: Each channel's mean and variance.
Moments = tuple[Doubles, Doubles]

#: Waking a thread takes about as long as this many of a layer's multiplications.
WORTH_A_THREAD = 10_000_000


class Workspace:
    """What one caller needs to run layers. Use it in a `with` block, from one thread at a time.

    Arrays are float32 and contiguous, as [rows, channels].

    Args:
        threads: How many cores may share a layer. The results do not depend on it.
        end: The take's. Once it is reached, the next layer raises instead of running.
    """

    def __init__(self, threads: int = 1, end: End | None = None) -> None:
        if threads < 1:
            raise ValueError(f"threads must be at least 1, not {threads}.")
        self._end = end
        self._scratch = [aligned_bytes(0)] * threads
        self._helpers = ThreadPoolExecutor(threads, "voicehub-kernel")  # starts them on first use

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._helpers.shutdown()

    def empty(self, rows: int, channels: int) -> Floats:
        """An array for `out`, aligned as the kernel likes it."""
        return aligned_bytes(4 * rows * channels).view(np.float32).reshape(rows, channels)

    def run(
        self,
        layer: Convolution,
        x: Floats,
        *,
        scale: ArrayLike = 1.0,
        shift: ArrayLike = 0.0,
        add: Sequence[Floats] = (),
        out: Floats | None = None,
    ) -> Floats:
        """`layer(x * scale + shift) + sum(add)`.

        Args:
            layer: The activation and the convolution. A transposed one takes no `add` or `out`.
            x: The input.
            scale: A number, or one for each input.
            shift: Likewise.
            add: Up to two arrays, each shaped as the result or as one row of it.
            out: Where to write the result. It may be one of `add`, but not `x`.
        """
        layout = layer.layout
        if not layout.stride:
            return self._run(layer, x, scale, shift, add, out, measured=False)[0]
        if len(add) or out is not None:
            raise ValueError("A transposed layer takes neither add nor out.")
        wide, _ = self._run(layer, x, scale, shift, (), None, measured=False)
        rows = wide.reshape(len(wide) * layout.stride, -1)
        return rows[layout.cut_left : max(len(rows) - layout.cut_right, 0)]

    def run_measured(
        self,
        layer: Convolution,
        x: Floats,
        *,
        scale: ArrayLike = 1.0,
        shift: ArrayLike = 0.0,
        add: Sequence[Floats] = (),
        out: Floats | None = None,
    ) -> tuple[Floats, Moments]:
        """As `run`, with each channel's mean and variance, which the same pass finds."""
        if layer.layout.stride:
            raise ValueError("A transposed layer is measured after it has run.")
        result, sums = self._run(layer, x, scale, shift, add, out, measured=True)
        return result, _moments(sums.sum(axis=0), len(result))

    def measure(self, x: Floats) -> Moments:
        """Each channel's mean and variance."""
        _check_rows("x", x)
        sums = np.zeros((2, x.shape[1]))
        # Memory limits this, so the path that every CPU has is fast enough.
        open_library(library_file("portable")).sum_rows(x.ctypes.data, *x.shape, sums.ctypes.data)
        return _moments(sums, len(x))

    def _run(
        self,
        layer: Convolution,
        x: Floats,
        scale: ArrayLike,
        shift: ArrayLike,
        add: Sequence[Floats],
        out: Floats | None,
        measured: bool,
    ) -> tuple[Floats, Doubles]:
        if self._end and self._end.reached:
            raise LLMBackendRequestError("The speech was cancelled.")
        layout = layer.layout
        shape = _result_shape(layout, x)
        out = self.empty(*shape) if out is None else out
        _check_result(shape, x, add, out)
        scales, shifts = _padded("scale", scale, layout), _padded("shift", shift, layout)
        strips = layer.library.strip_count(layer.structure, len(out))
        sums = np.zeros((strips if measured else 0, 2, layout.outputs))

        call = Call(x=x.ctypes.data, rows=len(x), out=out.ctypes.data, out_rows=len(out))
        call.scale, call.shift = scales.ctypes.data, shifts.ctypes.data
        call.sums = sums.ctypes.data if measured else None
        for index, array in enumerate(add):
            call.add[index] = array.ctypes.data
            call.add_stride[index] = layout.outputs if array.ndim == 2 else 0
        # A helper reads these by address, and may outlive a caller that is interrupted.
        arrays = (x, out, scales, shifts, sums, *add)
        self._share(layer, call, strips, arrays)
        return out, sums

    def _share(self, layer: Convolution, call: Call, strips: int, arrays: object) -> None:
        """Give each thread an equal run of strips. The caller's own takes the first."""
        work = call.out_rows * layer.layout.inputs * layer.layout.outputs * layer.layout.taps
        threads = min(len(self._scratch), strips, 1 + work // WORTH_A_THREAD)
        size = 4 * layer.library.scratch_size(layer.structure)

        def make(index: int, _kept_alive: object = arrays) -> None:
            if len(scratch := self._scratch[index]) < size:
                scratch = self._scratch[index] = aligned_bytes(size)
            first, end = strips * index // threads, strips * (index + 1) // threads
            layer.library.convolve(layer.structure, call, first, end, scratch.ctypes.data)

        helpers = [self._helpers.submit(make, index) for index in range(1, threads)]
        try:
            make(0)
        finally:
            wait(helpers)
        for helper in helpers:
            helper.result()


def _moments(sums: Doubles, rows: int) -> Moments:
    mean, mean_square = sums / rows
    return mean, np.maximum(mean_square - mean * mean, 0)


def _padded(name: str, values: ArrayLike, layout: Layout) -> Floats:
    if np.size(values) not in (1, layout.inputs):
        raise ValueError(f"{name} must be a number, or {layout.inputs} of them.")
    padded = np.zeros(layout.padded_inputs, np.float32)
    padded[: layout.inputs] = np.ravel(values)
    return padded


def _check_floats(name: str, array: Floats) -> None:
    if not isinstance(array, np.ndarray) or array.dtype != np.float32:
        raise ValueError(f"{name} must be an array of float32.")
    if not (array.flags.c_contiguous and array.flags.aligned):
        raise ValueError(f"{name} must be contiguous.")


def _check_rows(name: str, array: Floats) -> None:
    _check_floats(name, array)
    if array.ndim != 2 or not array.size:
        raise ValueError(f"{name} must be [rows, channels] and not empty, but is {array.shape}.")


def _result_shape(layout: Layout, x: Floats) -> tuple[int, int]:
    _check_rows("x", x)
    if x.shape[1] != layout.inputs:
        raise ValueError(f"x must have {layout.inputs} channels, not {x.shape[1]}.")
    if (rows := layout.out_rows(len(x))) < 1:
        raise ValueError(f"x must have at least {len(x) - rows + 1} rows, not {len(x)}.")
    return rows, layout.outputs


def _check_result(shape: tuple[int, int], x: Floats, add: Sequence[Floats], out: Floats) -> None:
    _check_floats("out", out)
    if out.shape != shape or not out.flags.writeable:
        raise ValueError(f"out must be writable, with the shape {shape}.")
    if np.may_share_memory(out, x):
        raise ValueError("out must not overlap x.")
    if isinstance(add, np.ndarray) or len(add) > 2:
        raise ValueError("add must be a tuple of at most two arrays.")
    for array in add:
        _check_floats("add", array)
        if array.shape not in (shape, shape[1:]):
            raise ValueError(f"add must have the shape {shape} or {shape[1:]}, not {array.shape}.")
        is_out = array.shape == shape and array.ctypes.data == out.ctypes.data
        if np.may_share_memory(array, out) and not is_out:
            raise ValueError("add must be out itself, or apart from it.")
