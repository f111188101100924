"""Cutting a voice's graph in two, so that its decoder can work on a part of a sentence."""

import math
from collections.abc import Iterable
from typing import Any

from onnx import GraphProto, ModelProto, NodeProto, TensorProto, helper

from voicehub.plugin import End, OnnxSession, Samples

# In each of these, an output sample depends only on the input near it.
_LOCAL = {"Conv", "ConvTranspose", "LeakyRelu", "Add", "Div", "Tanh", "Unsqueeze"}


class Decoder:
    """Turns frames into samples. With enough context, a window equals that part of the whole."""

    def __init__(self, model: ModelProto, output: str) -> None:
        #: The tensors that it is given: the frames, and then any that describe the speaker.
        self.inputs = [tensor.name for tensor in model.graph.input]
        #: The samples in a frame, and the frames on each side that they depend on.
        self.hop, self._context = _reach(model.graph, output)
        _make_two_dimensional(model.graph)
        self._session = OnnxSession(model, [output])

    def decode(self, tensors: list[Any], start: int, stop: int, end: End) -> Samples:
        """The samples of these frames."""
        first = max(start - self._context, 0)
        window = [tensors[0][..., first : stop + self._context], *tensors[1:]]
        inputs = {name: rows[:, :, None] for name, rows in zip(self.inputs, window, strict=False)}
        samples: Samples = self._session.run(inputs, end)[0].ravel()
        return samples[(start - first) * self.hop : (stop - first) * self.hop]


def cut_off_decoder(model: ModelProto) -> Decoder | None:
    """Take the decoder out of `model`. If it is not of the usual kind, leave it and give None."""
    graph, output = model.graph, model.graph.output[0].name
    makers = {name: node for node in graph.node for name in node.output}
    # It opens with the last convolution before the first upsampling.
    opening = next((node for node in graph.node if node.op_type == "ConvTranspose"), None)
    while opening and opening.op_type != "Conv":
        opening = makers.get(opening.input[0]) if opening.input else None
    if not opening:
        return None
    frames = opening.input[0]
    nodes = _after(graph, frames)
    made = {name for node in nodes for name in node.output}
    used = dict.fromkeys(name for node in nodes for name in node.input if name not in made)
    given = [name for name in used if name in makers and name != frames]
    constants = [makers[name] for name in given if makers[name].op_type == "Constant"]
    speaker = [name for name in given if makers[name].op_type != "Constant"]
    from_text = {name for node in _after(graph, "input") for name in node.output}
    if {node.op_type for node in nodes} - _LOCAL or output not in made or from_text & {*speaker}:
        return None
    weights = [tensor for tensor in graph.initializer if tensor.name in used]
    channels = next(tensor.dims[1] for tensor in weights if tensor.name == opening.input[1])
    shapes = {frames: [1, channels, 1, None]} | dict.fromkeys(speaker, (1, None, 1, 1))
    inputs = [helper.make_tensor_value_info(n, TensorProto.FLOAT, s) for n, s in shapes.items()]
    own = helper.make_graph(constants + nodes, "decoder", inputs, [], weights)
    for index in reversed(range(len(graph.node))):
        if made.intersection(graph.node[index].output):
            del graph.node[index]
    versions = {"opset_imports": model.opset_import, "ir_version": model.ir_version}
    return Decoder(helper.make_model(own, **versions), output)


def _after(graph: GraphProto, tensor: str) -> list[NodeProto]:
    """The nodes that depend on a tensor."""
    reached, nodes = {tensor}, []
    for node in graph.node:
        if not reached.isdisjoint(node.input):
            reached.update(node.output)
            nodes.append(node)
    return nodes


def _largest(node: NodeProto, attribute: str, default: int) -> int:
    values: Iterable[int] = (n for a in node.attribute if a.name == attribute for n in a.ints)
    return max(values, default=default)


def _reach(graph: GraphProto, output: str) -> tuple[int, int]:
    """The samples in a frame, and how many frames away the farthest that they depend on lies."""
    known = {graph.input[0].name: (1, 0.0)}
    for node in graph.node:
        if inputs := [known[name] for name in node.input if name in known]:
            (hop, reach), stride = max(inputs), _largest(node, "strides", 1)
            steps = math.ceil(_largest(node, "pads", 0) / stride)
            known[node.output[0]] = hop * stride, reach + steps / hop
    return known[output][0], math.ceil(known[output][1])


def _make_two_dimensional(graph: GraphProto) -> None:
    """onnxruntime keeps its fastest convolutions for images, so the sound becomes one row."""
    for tensor in graph.initializer:
        if len(tensor.dims) == 3:
            tensor.dims.insert(2, 1)
    for node in graph.node:
        for attribute in node.attribute if node.op_type.startswith("Conv") else ():
            if attribute.name == "pads":
                attribute.ints[:] = [0, attribute.ints[0], 0, attribute.ints[1]]
            elif attribute.ints:
                attribute.ints.insert(0, int(attribute.name != "output_padding"))
