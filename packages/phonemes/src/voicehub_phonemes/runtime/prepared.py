"""What a family makes of a model's file, and the same once it is ready to run."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from voicehub_phonemes.runtime.session import Session

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from onnx import ModelProto


@dataclass
class Parts:
    """What `prepare` stores: graphs with their outputs set, arrays, and facts that JSON holds."""

    graphs: dict[str, ModelProto]
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)


@dataclass
class Prepared:
    """`Parts` that are ready to run, and their `size` in bytes."""

    sessions: Mapping[str, Session]
    arrays: Mapping[str, NDArray[Any]]
    facts: Mapping[str, Any]
    size: int
    _figures: dict[str, float] = field(default_factory=dict, init=False)

    def remember(self, name: str, measure: Callable[[], float]) -> float:
        """A figure that takes work to measure. It is kept for as long as the parts are."""
        if name not in self._figures:
            self._figures[name] = self._recall(name, measure)
        return self._figures[name]

    def _recall(self, name: str, measure: Callable[[], float]) -> float:
        return measure()


def in_memory(parts: Parts, device: str) -> Prepared:
    sessions, size = {}, sum(array.nbytes for array in parts.arrays.values())
    for name in list(parts.graphs):
        graph = parts.graphs.pop(name).SerializeToString()
        sessions[name], size = Session(graph, device), size + len(graph)
    return Prepared(sessions, parts.arrays, parts.facts, size)
