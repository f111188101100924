"""The flow on the kernel: from the encoder's noise to the decoder's frames."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from voicehub_kernels import Convolution, Workspace


class Gate(NamedTuple):
    """Its layers by number, and the tensor that holds a speaker's bias for the first."""

    gate: int
    speaker: str | None
    residual: int | None
    shift: int


class Coupling(NamedTuple):
    """Shifts half of the channels by what its gates make of the other half."""

    opening: int
    gates: Sequence[Gate]


class Flow:
    def __init__(
        self, layers: Sequence[Convolution], inputs: list[str], couplings: Sequence[Coupling]
    ) -> None:
        self._layers, self.inputs, self._couplings = layers, inputs, couplings

    def run(self, tensors: Mapping[str, Any], work: Workspace) -> Any:
        """The frames, as [1, channels, frames]."""
        layers = self._layers
        kept, shifted = np.hsplit(tensors[self.inputs[0]][0].T, 2)
        for opening, gates in self._couplings:
            kept, shifted = shifted[:, ::-1].copy(), kept[:, ::-1].copy()
            hidden = work.run(layers[opening], kept)
            width = hidden.shape[1]
            for gate, speaker, residual, shift in gates:
                # sigmoid(x) is (1 + tanh(x / 2)) / 2, and the weights are halved already.
                bias = [tensors[speaker].ravel().copy()] if speaker else []
                for row in bias:
                    row[width:] /= 2
                both = work.run(layers[gate], hidden, add=bias)
                np.tanh(both, out=both)
                gated = both[:, width:] + 1
                gated *= both[:, :width]
                if residual is not None:
                    work.run(layers[residual], gated, scale=0.5, add=[hidden], out=hidden)
                work.run(layers[shift], gated, scale=0.5, add=[shifted], out=shifted)
        return np.hstack([kept, shifted]).T[None]
