"""Taking a part out of a graph. Only a build does so, and imports onnx."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from onnx import ModelProto, NodeProto


def pruned(
    model: ModelProto,
    outputs: Sequence[str],
    inputs: Mapping[str, Sequence[int | None]] | None = None,
) -> ModelProto:
    """A copy with only what `outputs` need. `inputs` are inner tensors, with their shapes."""
    from onnx import ModelProto, TensorProto, helper

    graph, needed, nodes = model.graph, set(outputs), []
    for node in reversed(graph.node):
        if needed.intersection(node.output).difference(inputs or ()):
            needed.update(_read_by(node))
            nodes.append(node)
    part = ModelProto(ir_version=model.ir_version, opset_import=model.opset_import)
    part.functions.extend(model.functions)
    part.graph.name = graph.name
    part.graph.node.extend(reversed(nodes))
    part.graph.initializer.extend(tensor for tensor in graph.initializer if tensor.name in needed)
    for name in outputs:
        part.graph.output.add(name=name)
    if inputs:
        for name, shape in inputs.items():
            part.graph.input.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, shape))
    else:
        dropped = {tensor.name for tensor in graph.initializer} - needed  # old exports list them
        part.graph.input.extend(tensor for tensor in graph.input if tensor.name not in dropped)
        part.graph.sparse_initializer.extend(graph.sparse_initializer)
        # Without the shapes, onnxruntime would fuse other steps than in the whole graph.
        part.graph.value_info.extend(info for info in graph.value_info if info.name in needed)
    return part


def _read_by(node: NodeProto) -> list[str]:
    """Its inputs, and those of its branches or its loop's body."""
    inner = (inside for attribute in node.attribute for inside in attribute.g.node)
    return [*node.input, *(name for inside in inner for name in _read_by(inside))]
