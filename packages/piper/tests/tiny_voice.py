"""A voice of three speakers with random weights, shaped as Piper's training exports one."""

import json

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

HALF, HIDDEN, SPEAKER = 6, 12, 5


class Graph:
    def __init__(self):
        self.nodes, self.weights, self.random = [], [], np.random.default_rng(0)

    def constant(self, value, dtype=np.int64):
        self.weights.append(
            numpy_helper.from_array(np.array(value, dtype), f"w{len(self.weights)}")
        )
        return self.weights[-1].name

    def normal(self, *shape, size=1):
        return self.constant(self.random.normal(0, size, shape), np.float32)

    def op(self, kind, *inputs, **settings):
        self.nodes.append(helper.make_node(kind, inputs, [f"t{len(self.nodes)}"], **settings))
        return self.nodes[-1].output[0]

    def conv(self, x, inputs, outputs, taps=1, dilation=1, groups=1):
        weight = self.normal(outputs, inputs // groups, taps, size=0.7 / (inputs * taps) ** 0.5)
        settings = {"dilations": [dilation], "pads": [taps // 2 * dilation] * 2, "group": groups}
        return self.op("Conv", x, weight, self.normal(outputs, size=0.1), **settings)

    def channels(self, x, start, stop, step=1):
        return self.op("Slice", x, *(self.constant([n]) for n in (start, stop, 1, step)))


def coupling(g, x, mask, speaker, gate):
    x = g.channels(x, -1, -99, -1)
    kept, shifted = g.channels(x, 0, HALF), g.channels(x, HALF, 99)
    hidden = g.op("Mul", g.conv(kept, HALF, HIDDEN), mask)
    biases, skips = g.conv(speaker, SPEAKER, 4 * HIDDEN), []
    for n in range(2):
        bias = g.channels(biases, 2 * HIDDEN * n, 2 * HIDDEN * (n + 1))
        both = g.op("Add", g.conv(hidden, HIDDEN, 2 * HIDDEN, 5), bias)
        halves = g.channels(both, 0, HIDDEN), g.channels(both, HIDDEN, 99)
        gated = g.op("Mul", g.op("Tanh", halves[0]), g.op(gate, halves[1]))
        mixed = g.conv(gated, HIDDEN, (2 - n) * HIDDEN)
        hidden = hidden if n else g.op("Add", hidden, g.channels(mixed, 0, HIDDEN))
        skips.append(g.channels(mixed, -HIDDEN, 99))
    shift = g.conv(g.op("Add", *skips), HIDDEN, HALF)
    return g.op("Concat", kept, g.op("Sub", shifted, shift), axis=1)


def decoder(g, x, speaker, groups):
    x, width = g.op("Add", g.conv(x, 2 * HALF, 32, 7), g.conv(speaker, SPEAKER, 32)), 32
    for stride in (8, 4):
        weight = g.normal(width, width // 2, 2 * stride, size=width**-0.5)
        settings, width = {"strides": [stride], "pads": [stride // 2] * 2}, width // 2
        x, total = g.op("ConvTranspose", g.op("LeakyRelu", x, alpha=0.1), weight, **settings), None
        for taps, dilations in ((3, (1, 2)), (7, (3, 12))):
            y = x
            for dilation in dilations:
                active = g.op("LeakyRelu", y, alpha=0.1)
                y = g.op("Add", g.conv(active, width, width, taps, dilation, groups), y)
            total = g.op("Add", total, y) if total else y
        x = g.op("Div", total, g.constant(2, np.float32))
    return g.op("Tanh", g.conv(g.op("LeakyRelu", x), width, 1, 7))


def write_voice(path, settings, gate="Sigmoid", groups=1):
    """`settings` are a real voice's. Another `gate` or `groups` makes a part unusual."""
    g = Graph()
    speaker = g.op("Gather", g.normal(3, SPEAKER, 1), "sid")
    letters = g.op("Transpose", g.op("Gather", g.normal(256, 2 * HALF), "input"), perm=[0, 2, 1])
    x = g.op("Tile", letters, g.constant([1, 1, 8]))
    mean = g.op("ReduceMean", x, axes=[1])
    mask = g.op("Cast", g.op("Equal", mean, mean), to=TensorProto.FLOAT)
    scale = g.op("Gather", "scales", g.constant(0))
    x = g.op("Add", x, g.op("Mul", g.op("RandomNormalLike", x), scale))
    for _ in range(2):
        x = coupling(g, x, mask, speaker, gate)
    output = g.op("Unsqueeze", decoder(g, g.op("Mul", x, mask), speaker, groups), g.constant([1]))
    whole = {"input": [1, None], "input_lengths": [1], "sid": [1]}
    inputs = [helper.make_tensor_value_info(n, TensorProto.INT64, s) for n, s in whole.items()]
    inputs.append(helper.make_tensor_value_info("scales", TensorProto.FLOAT, [3]))
    outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
    graph = helper.make_graph(g.nodes, "tiny", inputs, outputs, g.weights)
    versions = {"ir_version": 8, "opset_imports": [helper.make_opsetid("", 15)]}
    onnx.save(helper.make_model(graph, **versions), path)
    path.with_suffix(".onnx.json").write_text(json.dumps(settings | {"num_speakers": 3}))
    return path
