"""The export spells out its vocoder's steps, and each is a pass over all of the sound."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from onnx import GraphProto, NodeProto

# How `gain * (x - mean) / sqrt(variance + epsilon) + bias` is reached from its last node: at each
# step, which input to follow and the operator that must have made it.
_NORMALISATION = ((0, "Mul"), (1, "Div"), (1, "Sqrt"), (0, "Add"), (0, "ReduceMean"))
_FLAT = "voicehub/flat"


def fuse(graph: GraphProto) -> None:
    """Replace those steps with fewer that give the same result. Any that differ are left."""
    from onnx import helper, numpy_helper

    makers = {name: node for node in graph.node for name in node.output}
    numbers = {t.name: numpy_helper.to_array(t).item() for t in graph.initializer if not t.dims}
    graph.initializer.append(numpy_helper.from_array(np.array([-1], np.int64), _FLAT))
    nodes = []
    for node in graph.node:
        if node.op_type == "Pow" and numbers.get(node.input[1]) == 2:
            nodes.append(helper.make_node("Mul", [node.input[0]] * 2, node.output))
        elif node.op_type == "Add" and "/adain" in node.name and (steps := _steps(node, makers)):
            scaling, division, _, smoothing, _ = steps
            sound, result = makers[division.input[0]].input[0], node.output[0]
            flat = {f"{result}/gain": scaling.input[0], f"{result}/bias": node.input[1]}
            nodes += [helper.make_node("Reshape", [old, _FLAT], [new]) for new, old in flat.items()]
            epsilon = numbers[smoothing.input[1]]
            nodes.append(
                helper.make_node("InstanceNormalization", [sound, *flat], [result], epsilon=epsilon)
            )
        else:
            nodes.append(node)
    needed, kept = {tensor.name for tensor in graph.output}, []
    for node in reversed(nodes):
        if needed.intersection(node.output):
            needed.update(node.input)
            kept.append(node)
    del graph.node[:]
    graph.node.extend(reversed(kept))


def _steps(node: NodeProto, makers: dict[str, NodeProto]) -> list[NodeProto]:
    steps = [node]
    for index, operator in _NORMALISATION:
        maker = makers.get(steps[-1].input[index])
        if maker is None or maker.op_type != operator:
            return []
        steps.append(maker)
    return steps[1:]
