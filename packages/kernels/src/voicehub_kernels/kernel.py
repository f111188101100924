"""The choice of a path for this CPU, and of a method for each layer."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from voicehub import InvalidInputError
from voicehub_kernels.convolution import Convolution
from voicehub_kernels.layout import VERSION, Bytes, Floats, Layout
from voicehub_kernels.library import library_file, open_library
from voicehub_kernels.packing import pack

#: By the C code's `cpu_level`, whose last level is AVX-512 with VNNI.
PATHS = ("portable", "avx2", "avx512")
VNNI = 3
#: A DFT multiplies the size of the weights. Past this many pairs of channels, that costs too much.
MOST_SPECTRAL_PAIRS = 256 * 256
#: From this many taps, a DFT in float saves as many instructions as 8 bits do.
TAPS_BEST_IN_FLOAT = 7
#: A 32-bit sum holds this many products of bytes.
MOST_BYTE_PRODUCTS = 2**31 // (255 * 127)


@dataclass(frozen=True)
class Kernel:
    """The compiled code for one kind of CPU, which makes layers.

    Attributes:
        name: `avx512`, `avx2` or `portable`.
        precision: `exact` or `int8`, as it really runs.
    """

    name: str
    precision: str
    library: ctypes.CDLL = field(repr=False)

    @property
    def key(self) -> str:
        """What packed layers depend on besides their weights, for a cache's key."""
        return f"{VERSION}-{self.name}-{self.precision}"

    def convolution(
        self,
        weight: ArrayLike,
        bias: ArrayLike | None = None,
        *,
        dilation: int = 1,
        padding: tuple[int, int] | None = None,
        slope: float = 1.0,
        snake: ArrayLike | None = None,
        exact: bool = False,
        points: int | None = None,
    ) -> Convolution:
        """An activation, and then ONNX's `Conv`.

        Args:
            weight: [outputs, inputs, taps].
            bias: One for each output.
            dilation: The rows from one tap to the next.
            padding: The rows of zeros before and after. By default, the length is kept.
            slope: The leaky ReLU's. 1 is no activation.
            snake: An alpha for each input, to use `x + sin(alpha x)^2 / alpha` instead.
            exact: Stay in float, whatever the kernel's precision.
            points: The size of the DFT: 8, 16, 32, or 0 for none. By default it is chosen.
        """
        weights = _weights(weight)
        outputs, inputs, taps = weights.shape
        reach = (taps - 1) * dilation
        left, right = (reach // 2, reach - reach // 2) if padding is None else padding
        if points is None:
            suits = 3 <= taps <= 16 and inputs * outputs <= MOST_SPECTRAL_PAIRS
            points = 0 if not suits else 16 if taps <= 5 else 32
        layout = Layout(
            method=self._method(inputs, taps, points, exact),
            inputs=inputs,
            outputs=outputs,
            taps=taps,
            dilation=dilation,
            left=left,
            right=right,
            points=points,
            slope=float(slope),
            snake=snake is not None,
            panel=self.library.panel_width(),
        )
        alpha = None if snake is None else _for_each("snake", snake, inputs)
        packed = pack(layout, weights, _for_each("bias", bias, outputs), alpha)
        return Convolution(self.library, layout, packed)

    def transposed(
        self,
        weight: ArrayLike,
        bias: ArrayLike | None = None,
        *,
        stride: int,
        padding: tuple[int, int] = (0, 0),
        slope: float = 1.0,
        exact: bool = False,
    ) -> Convolution:
        """A leaky ReLU, and then ONNX's `ConvTranspose`. `weight` is [inputs, outputs, taps]."""
        weights = _weights(weight)
        inputs, outputs, length = weights.shape
        if stride < 1 or min(padding) < 0:
            raise ValueError(f"Cannot upsample with stride {stride} and padding {padding}.")
        # It is a plain convolution whose row of output holds `stride` rows side by side.
        taps, spare = -(-length // stride), -length % stride
        phases = np.pad(weights, [(0, 0), (0, 0), (0, spare)]).reshape(inputs, outputs, taps, -1)
        plain = phases[:, :, ::-1].transpose(3, 1, 0, 2).reshape(-1, inputs, taps)
        layout = Layout(
            method=self._method(inputs, taps, 0, exact),
            inputs=inputs,
            outputs=stride * outputs,
            taps=taps,
            dilation=1,
            left=taps - 1,
            right=taps - 1,
            points=0,
            slope=float(slope),
            snake=False,
            panel=self.library.panel_width(),
            stride=stride,
            cut_left=padding[0],
            cut_right=padding[1] + spare,
        )
        biases = np.tile(_for_each("bias", bias, outputs), stride)
        return Convolution(self.library, layout, pack(layout, plain, biases, None))

    def restore(self, facts: Mapping[str, Any], packed: Bytes) -> Convolution:
        """A stored layer, from its `facts` and its `packed` array, which may be memory-mapped.

        Raises:
            ValueError: They do not fit each other, or this kernel.
        """
        try:
            layout = Layout(**facts)
        except TypeError as error:
            raise ValueError(f"These are not a layer's facts: {error}") from error
        if layout.method == "quantized" and self.precision != "int8":
            raise ValueError("The layer is in 8 bits, and this kernel is exact.")
        return Convolution(self.library, layout, packed)

    def _method(self, inputs: int, taps: int, points: int, exact: bool) -> str:
        gains = not points or taps < TAPS_BEST_IN_FLOAT
        if self.precision == "int8" and not exact and gains and inputs * taps <= MOST_BYTE_PRODUCTS:
            return "quantized"
        return "spectral" if points else "direct"


def find_kernel(precision: str = "exact") -> Kernel | None:
    """The fastest kernel for this CPU, or `None` if the package was installed with no compiler.

    `int8` is granted only where the CPU gains from it. `VOICEHUB_KERNEL` forces a path, or `none`.
    A path followed by `-int8` grants `int8` on any CPU, slowly, to hear or measure it.
    """
    if precision not in ("exact", "int8"):
        raise InvalidInputError(f"precision must be exact or int8, not {precision!r}.")
    forced = os.environ.get("VOICEHUB_KERNEL", "")
    if forced == "none":
        return None
    portable = library_file("portable")
    level = open_library(portable).cpu_level() if portable.exists() else -1
    usable = PATHS[: level + 1]
    # The AVX-512 library's 8-bit code is VNNI itself, where the others emulate it.
    emulated = [f"{path}-int8" for path in usable if path != "avx512"]
    if forced and forced not in (choices := [*usable, *emulated, "none"]):
        raise InvalidInputError(
            f"VOICEHUB_KERNEL is {forced!r}, but this CPU and installation have only: "
            f"{', '.join(choices)}."
        )
    if not usable:
        return None
    name = forced.removesuffix("-int8") or usable[-1]
    has_int8 = forced in emulated or (name == "avx512" and level == VNNI)
    return Kernel(name, precision if has_int8 else "exact", open_library(library_file(name)))


def describe_kernel() -> str:
    if kernel := find_kernel("int8"):
        return f"{kernel.name}, {'with int8' if kernel.precision == 'int8' else 'exact only'}"
    if library_file("portable").exists():
        return "none, as VOICEHUB_KERNEL asks"
    return (
        "none: it was installed with no C compiler. For faster speech on Linux or macOS, get GCC "
        "or Clang, and reinstall VoiceHub without the installer's cache."
    )


def _weights(weight: ArrayLike) -> Floats:
    weights = np.asarray(weight, np.float32)
    if weights.ndim != 3:
        raise ValueError(f"The weights must have three dimensions, not the shape {weights.shape}.")
    return weights


def _for_each(name: str, values: ArrayLike | None, channels: int) -> Floats:
    array = np.asarray(np.zeros(channels) if values is None else values, np.float32).ravel()
    if len(array) != channels:
        raise ValueError(f"{name} must have {channels} values, not {len(array)}.")
    return array
