"""Reading a graph, and taking parts out of it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from onnx import GraphProto, ModelProto, NodeProto, TensorProto, helper, numpy_helper


class UnusualError(Exception):
    """The graph is not of the kind that Piper's own training exports."""


def require(condition: object) -> None:
    if not condition:
        raise UnusualError


def makers(graph: GraphProto) -> dict[str, NodeProto]:
    return {name: node for node in graph.node for name in node.output}


def after(graph: GraphProto, tensor: str) -> list[NodeProto]:
    """The nodes that depend on a tensor."""
    reached, nodes = {tensor}, []
    for node in graph.node:
        if not reached.isdisjoint(node.input):
            reached.update(node.output)
            nodes.append(node)
    return nodes


def made_by(nodes: Iterable[NodeProto]) -> set[str]:
    return {name for node in nodes for name in node.output}


def side_inputs(graph: GraphProto, nodes: Sequence[NodeProto], main: str) -> list[str]:
    """The tensors besides `main` that the rest of the graph computes for these nodes."""
    outside = made_by(n for n in graph.node if n.op_type != "Constant") - made_by(nodes) - {main}
    return list(dict.fromkeys(name for node in nodes for name in node.input if name in outside))


def attributes(node: NodeProto) -> dict[str, Any]:
    return {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}


def constant(graph: GraphProto, name: str) -> Any:
    """A weight or a `Constant`, as an array."""
    for tensor in graph.initializer:
        if tensor.name == name:
            return numpy_helper.to_array(tensor)
    node = makers(graph).get(name)
    if not node or node.op_type != "Constant" or "value" not in attributes(node):
        raise UnusualError
    return numpy_helper.to_array(attributes(node)["value"])


def pruned(
    model: ModelProto,
    outputs: Sequence[str],
    inputs: Mapping[str, Sequence[int | None]] | None = None,
) -> ModelProto:
    """A copy with only what `outputs` need. `inputs` are inner tensors, with their shapes."""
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
        part.graph.value_info.extend(info for info in graph.value_info if info.name in needed)
    return part


def _read_by(node: NodeProto) -> list[str]:
    """Its inputs, and those of its branches or its loop's body."""
    inner = (inside for attribute in node.attribute for inside in attribute.g.node)
    return [*node.input, *(name for inside in inner for name in _read_by(inside))]
