"""The flow, which lies between the encoder and the decoder, as the kernel's layers."""

from typing import Any

import numpy as np
from onnx import GraphProto, ModelProto, NodeProto

from voicehub.plugin import End, OnnxSession
from voicehub_kernels import Convolution, Kernel, Workspace
from voicehub_phonemes import pruned
from voicehub_piper.building.cutting import (
    UnusualError,
    after,
    constant,
    made_by,
    makers,
    require,
    side_inputs,
)
from voicehub_piper.flow import Coupling, Flow, Gate

_POINTS = 8  # a larger DFT doubles the weights, and a sentence has too few frames to repay that
_TRIAL_FRAMES, _MOST_ERROR = 40, 1e-4


def cut_off_flow(
    model: ModelProto, frames: str, kernel: Kernel, layers: list[Convolution]
) -> dict[str, Any] | None:
    """The arguments of a `Flow` that makes `frames`, whose layers join `layers`; or None.

    Exports spell it in many ways. So it is read from its convolutions, and then tried against them.
    """
    graph, own = model.graph, list(layers)
    try:
        noises = [node for node in graph.node if node.op_type == "RandomNormalLike"]
        noisy = after(graph, noises[-1].output[0]) if noises else []
        flips = [node for node in noisy if node.op_type == "Slice"]
        require(flips)
        start = flips[0].input[0]
        decoded = made_by(after(graph, frames))
        nodes = [node for node in after(graph, start) if decoded.isdisjoint(node.output)]
        sides, from_text = side_inputs(graph, nodes, start), made_by(after(graph, "input"))
        speaker = [name for name in sides if name not in from_text]
        # This marks which frames of a batch are real, and so is all ones for one sentence.
        masks = [name for name in sides if name in from_text]
        require([makers(graph)[name].op_type for name in masks] == ["Cast"])
        couplings = _couplings(graph, nodes, speaker, kernel, own)
        facts = {"inputs": [start, *speaker], "couplings": couplings}
        require(_agrees(model, frames, masks[0], Flow(own, **facts), own[len(layers)]))
    except (UnusualError, ValueError):  # shapes that do not fit
        return None
    layers[:] = own
    return facts


def _couplings(
    graph: GraphProto,
    nodes: list[NodeProto],
    speaker: list[str],
    kernel: Kernel,
    layers: list[Convolution],
) -> list[Coupling]:
    def layer(weight: Any, bias: Any) -> int:
        points = _POINTS if 3 <= weight.shape[2] <= 5 else 0
        layers.append(kernel.convolution(weight, bias, exact=True, points=points))
        return len(layers) - 1

    #: For a gate's convolution, the speaker's bias that is added to it.
    biases = {n.input[0]: n.input[1] for n in nodes if n.op_type == "Add" and n.input[1] in speaker}
    left, couplings = [node for node in nodes if node.op_type == "Conv"], []
    while left:
        # One convolution widens half of the channels, two make each gate, and one narrows again.
        sizes = [constant(graph, node.input[1]).shape[0] for node in left]
        hidden, half, _ = constant(graph, left[0].input[1]).shape
        count = sizes.index(half, 1) + 1
        own, left = left[:count], left[count:]
        first, *inner, (narrow, narrow_bias) = (
            [constant(graph, name) for name in node.input[1:]] for node in own
        )
        opening, gates = layer(*first), list[Gate]()
        for node, (weight, bias), (mix, mix_bias) in zip(
            own[1:-1:2], inner[::2], inner[1::2], strict=True
        ):
            halved = np.repeat(np.array([1, 0.5], np.float32), hidden)  # for `Flow`'s sigmoid
            gate = layer(weight * halved[:, None, None], bias * halved)
            residual = layer(mix[:hidden], mix_bias[:hidden]) if len(mix) > hidden else None
            # The last convolution is linear, so each gate's share of it can go straight to the sum.
            shift = -narrow[..., 0] @ mix[-hidden:, :, 0]
            shift_bias = -narrow[..., 0] @ mix_bias[-hidden:] - (0 if gates else narrow_bias)
            shifting = layer(shift[..., None], shift_bias)
            gates.append(Gate(gate, biases.get(node.output[0]), residual, shifting))
        couplings.append(Coupling(opening, gates))
    require(couplings)
    return couplings


def _agrees(model: ModelProto, frames: str, mask: str, flow: Flow, opening: Convolution) -> bool:
    start, *speaker = flow.inputs
    shapes = {start: (1, 2 * opening.layout.inputs, _TRIAL_FRAMES), mask: (1, 1, _TRIAL_FRAMES)}
    shapes |= dict.fromkeys(speaker, (1, 2 * opening.layout.outputs, 1))
    random = np.random.default_rng(0)
    given = {name: random.normal(size=shape).astype(np.float32) for name, shape in shapes.items()}
    given[mask][:] = 1
    try:
        (theirs,) = OnnxSession(pruned(model, [frames], shapes), [frames]).run(given, End())
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise UnusualError from error
    with Workspace() as work:
        ours = flow.run(given, work)
    return bool(np.linalg.norm(ours - theirs) < _MOST_ERROR * np.linalg.norm(theirs))
