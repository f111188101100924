"""The C library, through ctypes, which releases the GIL for each call. See `c/kernel.c`."""

from __future__ import annotations

import ctypes
from ctypes import POINTER, c_double, c_int64, c_void_p
from functools import cache
from pathlib import Path


class Layer(ctypes.Structure):
    _fields_ = (
        *((name, c_int64) for name in ("method", "inputs", "outputs")),
        *((name, c_int64) for name in ("padded_inputs", "padded_outputs")),
        *((name, c_int64) for name in ("taps", "dilation", "left", "points")),
        ("slope", c_double),
        *((name, c_void_p) for name in ("snake", "bias", "weights")),
        *((name, c_void_p) for name in ("steps", "integer_sums", "tap_sums")),
    )


class Call(ctypes.Structure):
    _fields_ = (
        ("x", c_void_p),
        ("rows", c_int64),
        ("scale", c_void_p),
        ("shift", c_void_p),
        ("add", c_void_p * 2),
        ("add_stride", c_int64 * 2),
        ("out", c_void_p),
        ("out_rows", c_int64),
        ("sums", c_void_p),
    )


_SIGNATURES: dict[str, tuple[type[c_int64] | None, list[type]]] = {
    "panel_width": (c_int64, []),
    "cpu_level": (c_int64, []),
    "strip_count": (c_int64, [POINTER(Layer), c_int64]),
    "scratch_size": (c_int64, [POINTER(Layer)]),
    "convolve": (None, [POINTER(Layer), POINTER(Call), c_int64, c_int64, c_void_p]),
    "sum_rows": (None, [c_void_p, c_int64, c_int64, c_void_p]),
}


def library_file(path: str) -> Path:
    return Path(__file__).with_name(f"lib{path}.so")


@cache
def open_library(file: Path) -> ctypes.CDLL:
    library = ctypes.CDLL(str(file))
    for name, (result, arguments) in _SIGNATURES.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library
