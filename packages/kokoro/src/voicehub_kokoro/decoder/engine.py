"""What the network needs of whatever runs its layers. Rows are time, and columns are channels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol, TypeAlias

from voicehub.plugin import End, Samples
from voicehub_phonemes import Session

#: Each channel's mean and variance.
Statistics: TypeAlias = tuple[Any, Any]


class Layer(NamedTuple):
    """An activation, and then a convolution."""

    #: [out, in, taps]
    weight: Samples
    bias: Samples
    #: Rows of zeros before and after.
    padding: tuple[int, int]
    dilation: int = 1
    #: Of a leaky ReLU. At 1 there is no activation.
    slope: float = 1
    #: Each channel's `a`, for the activation `x + sin(a * x) ** 2 / a`.
    snake: Samples | None = None
    #: Whether it stays in float under `precision: int8`.
    exact: bool = False


class Work(Protocol):
    """One caller's means to run layers. A layer is given `x * scale + shift`."""

    def empty(self, rows: int, channels: int, /) -> Samples: ...

    def measure(self, x: Samples, /) -> Statistics: ...

    def run(
        self,
        layer: Any,
        x: Samples,
        /,
        *,
        scale: Any = 1.0,
        shift: Any = 0.0,
        add: Sequence[Samples] = (),
        out: Samples | None = None,
    ) -> Samples:
        """The result, plus those in `add`. `out` may be one of them."""

    def run_measured(
        self,
        layer: Any,
        x: Samples,
        /,
        *,
        scale: Any = 1.0,
        shift: Any = 0.0,
        add: Sequence[Samples] = (),
        out: Samples | None = None,
    ) -> tuple[Samples, Statistics]: ...


class Engine(Protocol):
    #: For the output's metadata.
    name: str
    precision: str
    #: Engines with the same key pack a layer alike.
    key: str

    def graphs(self) -> dict[str, Any]:
        """The ONNX models for which `work` needs sessions."""

    def pack(self, layer: Layer) -> tuple[dict[str, Any], dict[str, Any]]:
        """For the cache: facts that JSON holds, and arrays."""

    def unpack(self, facts: dict[str, Any], arrays: dict[str, Any]) -> Any:
        """A layer that `Work` can run."""

    def work(
        self, sessions: Mapping[str, Session], end: End, threads: int
    ) -> AbstractContextManager[Work]: ...
