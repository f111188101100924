"""Layers on the compiled kernel."""

from collections.abc import Mapping
from typing import Any

from voicehub.plugin import End
from voicehub_kernels import Convolution, Kernel, Workspace
from voicehub_kokoro.decoder.engine import Layer
from voicehub_phonemes import Session


class Compiled:
    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self.name = f"kernel ({kernel.name})"
        self.precision, self.key = kernel.precision, kernel.key

    def graphs(self) -> dict[str, Any]:
        return {}

    def pack(self, layer: Layer) -> tuple[dict[str, Any], dict[str, Any]]:
        made = self._kernel.convolution(**layer._asdict())
        return made.facts, {"packed": made.packed}

    def unpack(self, facts: dict[str, Any], arrays: dict[str, Any]) -> Convolution:
        return self._kernel.restore(facts, arrays["packed"])

    def work(self, sessions: Mapping[str, Session], end: End, threads: int) -> Workspace:
        return Workspace(threads, end)
