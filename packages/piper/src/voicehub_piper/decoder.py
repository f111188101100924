"""From frames to samples. With enough context, a window equals that part of the whole."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from voicehub.plugin import End, Samples
from voicehub_kernels import Convolution
from voicehub_phonemes import Session
from voicehub_piper.work import Work


class Step(NamedTuple):
    """`target = layer(source * scale) + sum(add)`, with the tensors by name."""

    layer: int
    source: str
    scale: float
    add: list[str]
    target: str


class Stage(NamedTuple):
    """The steps at one sample rate. A window's edge spoils `reach` rows of their result."""

    stride: int
    reach: int
    steps: list[Step]


class GraphDecoder:
    """On onnxruntime."""

    def __init__(self, session: Session, facts: Mapping[str, Any]) -> None:
        self._session, self._context = session, facts["context"]
        #: The tensors that it is given: the frames, and then any that describe the speaker.
        self.inputs: list[str] = facts["inputs"]
        #: The samples in a frame.
        self.hop: int = facts["hop"]

    def decode(
        self, tensors: Mapping[str, Any], start: int, stop: int, end: End, threads: int
    ) -> Samples:
        """The samples of these frames."""
        first = max(start - self._context, 0)
        inputs = {name: tensors[name][:, :, None] for name in self.inputs}
        inputs[self.inputs[0]] = inputs[self.inputs[0]][..., first : stop + self._context]
        samples: Samples = self._session.run(inputs, end, threads)[0].ravel()
        return samples[(start - first) * self.hop : (stop - first) * self.hop]


class KernelDecoder:
    """The same on the kernel. Each stage drops the context that the later ones do not need."""

    def __init__(self, layers: Sequence[Convolution], facts: Mapping[str, Any]) -> None:
        self.inputs: list[str] = facts["inputs"]
        self.hop: int = facts["hop"]
        self._layers = layers
        self._stages = [
            Stage(stride, reach, [Step(*step) for step in steps])
            for stride, reach, steps in facts["stages"]
        ]
        #: For each stage, the rows of its input that must lie on each side of a window.
        self._contexts = [0]
        for stage in reversed(self._stages):
            self._contexts.insert(0, -(-(self._contexts[0] + stage.reach) // stage.stride))

    def decode(
        self, tensors: Mapping[str, Any], start: int, stop: int, end: End, threads: int
    ) -> Samples:
        """The samples of these frames."""
        rows = tensors[self.inputs[0]][0].T
        speaker = {name: tensors[name].ravel() for name in self.inputs[1:]}
        with Work(threads, end) as work:
            for stage, context in zip(self._stages, self._contexts, strict=False):
                first = max(start - context, 0)
                rows = np.ascontiguousarray(rows[first : stop + context])
                rows = self._run(stage.steps, {stage.steps[0].source: rows, **speaker}, work)
                start, stop = (start - first) * stage.stride, (stop - first) * stage.stride
        samples: Samples = np.tanh(rows[start:stop, 0])
        return samples

    def _run(self, steps: list[Step], tensors: dict[str, Any], work: Work) -> Any:
        last_use = {name: step for step in steps for name in (step.source, *step.add)}
        for step in steps:
            layer, add = self._layers[step.layer], [tensors[name] for name in step.add]
            tensors[step.target] = work.run(layer, tensors[step.source], scale=step.scale, add=add)
            tensors = {name: t for name, t in tensors.items() if last_use.get(name) is not step}
        return tensors[steps[-1].target]
