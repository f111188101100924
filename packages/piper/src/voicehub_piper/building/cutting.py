"""Reading a graph."""

from collections.abc import Iterable, Sequence
from typing import Any

from onnx import GraphProto, NodeProto, helper, numpy_helper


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
