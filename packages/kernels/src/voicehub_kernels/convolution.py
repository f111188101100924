"""A layer that is ready to run."""

from __future__ import annotations

import ctypes
from dataclasses import asdict
from typing import Any

from voicehub_kernels.layout import METHODS, Bytes, Layout
from voicehub_kernels.library import Layer


class Convolution:
    """An activation and a convolution, with packed weights. Any number of threads may share it.

    A `Kernel` makes one, and a `Workspace` runs it.

    Attributes:
        packed: The weights, as one array of bytes. To cache a layer, store this and its `facts`.
    """

    def __init__(self, library: ctypes.CDLL, layout: Layout, packed: Bytes) -> None:
        is_whole = packed.nbytes == layout.size and packed.flags.c_contiguous
        if layout.panel != library.panel_width() or not is_whole or packed.ctypes.data % 4:
            raise ValueError("The packed weights do not fit their layout, or this kernel.")
        self.library, self.layout, self.packed = library, layout, packed
        self.structure = Layer(
            method=METHODS.index(layout.method),
            inputs=layout.inputs,
            outputs=layout.outputs,
            padded_inputs=layout.padded_inputs,
            padded_outputs=layout.padded_outputs,
            taps=layout.taps,
            dilation=layout.dilation,
            left=layout.left,
            points=layout.points,
            slope=layout.slope,
            **{name: array.ctypes.data for name, array in layout.arrays(packed).items()},
        )

    @property
    def facts(self) -> dict[str, Any]:
        """The rest of the layer, as JSON can hold it, for `Kernel.restore`."""
        return asdict(self.layout)
