"""The decoder, which turns frames into samples, made fit to work on a part of a sentence."""

import math
from collections import Counter
from typing import Any

from onnx import GraphProto, ModelProto, NodeProto, TensorProto

from voicehub_kernels import Convolution, Kernel
from voicehub_phonemes import pruned
from voicehub_piper.building.cutting import (
    after,
    attributes,
    constant,
    made_by,
    makers,
    require,
    side_inputs,
)
from voicehub_piper.decoder import Stage, Step

# In each of these, an output sample depends only on the input near it.
_LOCAL = {"Conv", "ConvTranspose", "LeakyRelu", "Add", "Div", "Tanh", "Unsqueeze"}
# For the widest layers, by their taps: smaller DFTs than the kernel's own, for half the memory.
_WIDE, _WIDE_POINTS = 256, {3: 8, 7: 16}


def cut_off_decoder(model: ModelProto) -> ModelProto | None:
    """Its inputs are the frames, and then any that describe the speaker. None if it is unusual."""
    graph, output = model.graph, model.graph.output[0].name
    # It opens with the last convolution before the first upsampling.
    maker = makers(graph)
    opening = next((node for node in graph.node if node.op_type == "ConvTranspose"), None)
    while opening and opening.op_type != "Conv":
        opening = maker.get(opening.input[0]) if opening.input else None
    if not opening:
        return None
    frames = opening.input[0]
    nodes = after(graph, frames)
    speaker = side_inputs(graph, nodes, frames)
    floats = (tensor for tensor in graph.initializer if tensor.data_type == TensorProto.FLOAT)
    channels = [tensor.dims[1] for tensor in floats if tensor.name == opening.input[1]]
    is_local = {node.op_type for node in nodes} <= _LOCAL and output in made_by(nodes)
    if not (is_local and channels) or made_by(after(graph, "input")).intersection(speaker):
        return None
    shapes = {frames: (1, channels[0], 1, None), **dict.fromkeys(speaker, (1, None, 1, 1))}
    return pruned(model, [output], shapes)


def reach(graph: GraphProto) -> tuple[int, int]:
    """The samples in a frame, and how many frames away the farthest that they depend on lies."""
    known = {graph.input[0].name: (1, 0.0)}
    for node in graph.node:
        if inputs := [known[name] for name in node.input if name in known]:
            (hop, far), settings = max(inputs), attributes(node)
            stride = max(settings.get("strides", [1]))
            steps = math.ceil(max(settings.get("pads", [0])) / stride)
            known[node.output[0]] = hop * stride, far + steps / hop
    hop, far = known[graph.output[0].name]
    return hop, math.ceil(far)


def as_image(decoder: ModelProto) -> ModelProto:
    """onnxruntime keeps its fastest convolutions for images, so the sound becomes one row."""
    for tensor in decoder.graph.initializer:
        if len(tensor.dims) == 3:
            tensor.dims.insert(2, 1)
    for node in decoder.graph.node:
        for attribute in node.attribute if node.op_type.startswith("Conv") else ():
            if attribute.name == "pads":
                attribute.ints[:] = [0, attribute.ints[0], 0, attribute.ints[1]]
            elif attribute.ints:
                attribute.ints.insert(0, int(attribute.name != "output_padding"))
    return decoder


def decoder_stages(graph: GraphProto, kernel: Kernel, layers: list[Convolution]) -> list[Stage]:
    """The decoder as the kernel's steps, whose layers join `layers`. Raises `UnusualError`."""
    *nodes, tanh = (n for n in graph.node if n.op_type not in ("Constant", "Unsqueeze"))
    readers = Counter(name for node in graph.node for name in node.input)
    speaker = {tensor.name for tensor in graph.input[1:]}
    stages, own = [Stage(1, 0, [])], list[Convolution]()
    #: The tensors that a step may add to its result, and how many rows away they depend on.
    stored = {graph.input[0].name: 0}
    #: The tensors that a step may read, each as a stored one, a scale and a leaky ReLU's slope.
    views = {graph.input[0].name: (graph.input[0].name, 1.0, 1.0)}
    for node in nodes:
        given, result, steps = node.input[0], node.output[0], stages[-1].steps
        if node.op_type == "Add":  # joins the step that has just made one of its two terms
            require(steps and steps[-1].target in node.input and readers[steps[-1].target] == 1)
            step = steps[-1]
            other = next(name for name in node.input if name != step.target)
            require(other in {*stored, *speaker} and len(step.add) < 2)
            require(not own[-1].layout.stride)
            steps[-1] = step._replace(add=[*step.add, other], target=result)
            stored[result] = max(stored[step.target], stored.get(other, 0))
            views[result] = result, 1.0, 1.0
            continue
        require(given in views)
        source, scale, slope = views[given]
        if node.op_type == "Div":
            divisor = constant(graph, node.input[1])
            require(divisor.size == 1 and divisor > 0)
            views[result] = source, scale / divisor.item(), slope
        elif node.op_type == "LeakyRelu":
            require(slope == 1)
            views[result] = source, scale, attributes(node).get("alpha", 0.01)
        else:
            is_edge = not own or node is nodes[-1]  # 8 bits would cost most here, and gain least
            layer, stride, rows = _layer(graph, node, kernel, slope, is_edge)
            if node.op_type == "ConvTranspose":  # a stage passes on only its last result
                require(steps and source == steps[-1].target)
                stages[-1] = stages[-1]._replace(reach=stored[source])
                stages.append(Stage(stride, 0, []))
                stored, views = {source: 0}, {}
            stages[-1].steps.append(Step(len(layers) + len(own), source, scale, [], result))
            own.append(layer)
            stored[result], views[result] = stored[source] + rows, (result, 1.0, 1.0)
            if node.op_type == "ConvTranspose":
                del stored[source]
    require(own)
    last = stages[-1].steps[-1].target
    require(tanh.op_type == "Tanh" and tanh.input[0] == last and own[-1].layout.outputs == 1)
    layers += own
    return [*stages[:-1], stages[-1]._replace(reach=stored[last])]


def _layer(
    graph: GraphProto, node: NodeProto, kernel: Kernel, slope: float, exact: bool
) -> tuple[Convolution, int, int]:
    """The layer, its stride, and the rows of its result that the edge of a window spoils."""
    require(node.op_type in ("Conv", "ConvTranspose"))
    weight, *bias = (constant(graph, name) for name in node.input[1:] if name)
    settings: dict[str, Any] = attributes(node)
    require(weight.ndim == 3 and settings.get("group", 1) == 1)
    require(settings.keys() <= {"dilations", "group", "kernel_shape", "pads", "strides"})
    (dilation,), (stride,) = settings.get("dilations", [1]), settings.get("strides", [1])
    (left, right), taps = settings.get("pads", [0, 0]), weight.shape[2]
    if node.op_type == "ConvTranspose":
        require(dilation == 1 and left == right == (taps - stride) / 2)
        padding = left, right
        up = kernel.transposed(weight, *bias, stride=stride, padding=padding, slope=slope)
        return up, stride, left
    require(stride == 1 and left == right == (taps - 1) * dilation / 2)
    points = _WIDE_POINTS.get(taps) if weight.shape[:2] == (_WIDE, _WIDE) else None
    layer = kernel.convolution(
        weight, *bias, dilation=dilation, slope=slope, exact=exact, points=points
    )
    return layer, 1, left
