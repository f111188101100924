"""A graph with the export's decoder, step for step, but few channels and random weights."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

WIDTH, FRAMES = 8, 4  # channels; frames for each phoneme


class _Graph:
    def __init__(self):
        self.nodes, self.weights, self.random = [], [], np.random.default_rng(0)

    def __call__(self, operator, *inputs, at=None, **attributes):
        name = f"/decoder/decoder/{at}" if at else f"/{operator}_{len(self.nodes)}"
        inputs = [one if isinstance(one, str) else self.constant(one) for one in inputs]
        self.nodes.append(helper.make_node(operator, inputs, [f"{name}_0"], name, **attributes))
        return f"{name}_0"

    def constant(self, value):
        value = np.asarray(value)
        value = value.astype(np.float32 if value.dtype.kind == "f" else np.int64)
        self.weights.append(numpy_helper.from_array(value, f"weight_{len(self.weights)}"))
        return self.weights[-1].name

    def noise(self, *shape):
        return self.random.normal(0, np.prod(shape[1:]) ** -0.5, shape)

    def conv(
        self, at, x, shape, dilation=1, stride=1, pad=None, bias=True, operator="Conv", **more
    ):
        pad = shape[2] // 2 * dilation if pad is None else pad
        width = shape[0] if operator == "Conv" else shape[1] * more.get("group", 1)
        weights = [self.noise(*shape), *[self.noise(width) / 4] * bias]
        spacing = {"dilations": [dilation], "strides": [stride], "pads": [pad, pad]}
        return self(operator, x, *weights, at=f"{at}/{operator}", **spacing, **more)

    def transposed(self, at, x, shape, **more):
        return self.conv(at, x, shape, operator="ConvTranspose", **more)

    def adain(self, at, x, width):
        style = self("Gemm", "style", self.noise(2 * width, 256), at=f"{at}/fc/Gemm", transB=1)
        style = self("Unsqueeze", style, [2])
        gain, offset = (self("Slice", style, [n], [n + width], [1]) for n in (0, width))
        x = self("Sub", x, self("ReduceMean", x, [2]))
        spread = self("Sqrt", self("Add", self("ReduceMean", self("Mul", x, x), [2]), 1e-5))
        scaled = self("Mul", self("Add", gain, 1.0), self("Div", x, spread))
        return self("Add", scaled, offset, at=f"{at}/Add_3")

    def block(self, at, x, width, doubles=False):
        inner = self("LeakyRelu", self.adain(f"{at}/norm1", x, width), alpha=0.2)
        if doubles:
            depthwise = {"stride": 2, "group": width, "output_padding": [1]}
            inner = self.transposed(f"{at}/pool", inner, (width, 1, 3), **depthwise)
            x = self.repeat(x, 2)
        inner = self.conv(f"{at}/conv1", inner, (WIDTH, width, 3))
        inner = self("LeakyRelu", self.adain(f"{at}/norm2", inner, WIDTH), alpha=0.2)
        inner = self.conv(f"{at}/conv2", inner, (WIDTH, WIDTH, 3))
        shortcut = self.conv(f"{at}/conv1x1", x, (WIDTH, width, 1), bias=False)
        return self("Div", self("Add", inner, shortcut), 2**0.5)

    def residual(self, at, x, taps):
        for step, dilation in enumerate((1, 3, 5)):
            inner = x
            for half, spacing in ((1, dilation), (2, 1)):
                inner = self.adain(f"generator/{at}/adain{half}.{step}", inner, WIDTH)
                alpha = self.random.uniform(-2, 2, (1, WIDTH, 1))
                alpha[0, 0] = 1e-4  # the makers have some near zero
                square = self("Pow", self("Sin", self("Mul", alpha, inner)), 2.0)
                inner = self("Add", inner, self("Mul", 1 / alpha, square))
                name = f"generator/{at}/convs{half}.{step}"
                inner = self.conv(name, inner, (WIDTH, WIDTH, taps), spacing)
            x = self("Add", inner, x)
        return x

    def repeat(self, x, times):
        return self("Resize", x, "", [1.0, 1.0, times])


def _text_side(g):
    """The durations, the frames, and a source that is constant for the marks at each end."""
    table = g.noise(178, WIDTH + 2)
    table[0] = 0
    phonemes = g("Transpose", g("Gather", table, "input_ids"), perm=[0, 2, 1])
    durations = g("Round", g("Div", g("Gather", np.full(178, FRAMES * 1.0), "input_ids"), "speed"))
    frames = g("Concat", g.repeat(phonemes, FRAMES), axis=1, at="Concat")
    pitch = g.repeat(g("Slice", frames, [0], [1], [1]), 600)
    source = g("Sub", g("Sin", g("CumSum", pitch, 2)), 0.03)
    padded = g("Pad", source, [0, 0, 10, 0, 0, 10], mode="reflect")
    return (
        g("Clip", durations, 1.0),
        frames,
        g("Reshape", padded, [1, -1], at="generator/Reshape_3"),
    )


def write_graph(file, last_slope=0.01):
    """Returns the model. With another `last_slope`, its structure is not the usual one."""
    g = _Graph()
    _, frames, signal = _text_side(g)
    spectra = g("STFT", signal, 5, np.hanning(21)[:20], 20, at="generator/STFT")
    spectra = g("Reshape", g("Transpose", spectra, perm=[0, 2, 3, 1]), [1, 22, -1])
    source = g("Concat", spectra, axis=1, at="generator/Concat_3")
    text = g.conv("asr_res/asr_res.0", frames, (3, WIDTH + 2, 1))
    x = g.block("encode", frames, WIDTH + 2)
    for number in range(4):
        x = g("Concat", x, text, g("Slice", frames, [WIDTH], [WIDTH + 2], [1]), axis=1)
        x = g.block(f"decode.{number}", x, WIDTH + 5, doubles=number == 3)
    for stage, (rate, stride, taps) in enumerate([(10, 6, 7), (6, 1, 11)]):
        x, shape = g("LeakyRelu", x, alpha=0.1), (WIDTH, WIDTH, 2 * rate)
        x = g.transposed(f"generator/ups.{stage}", x, shape, stride=rate, pad=rate // 2)
        x = g("Pad", x, [0, 0, stage, 0, 0, 0], mode="reflect")
        name, shape = f"generator/noise_convs.{stage}", (WIDTH, 22, 1 if stage else 12)
        noise = g.conv(name, source, shape, stride=stride, pad=stride // 2)
        x = g("Add", x, g.residual(f"noise_res.{stage}", noise, taps))
        sides = (g.residual(f"resblocks.{3 * stage + n}", x, (3, 7, 11)[n]) for n in range(3))
        x = g("Div", g("Sum", *sides), 3.0)
    x = g("LeakyRelu", x, alpha=last_slope)
    x = g.conv("generator/conv_post", x, (22, WIDTH, 7))
    size, phase = g("Exp", g("Slice", x, [0], [11], [1])), g("Sin", g("Slice", x, [11], [22], [1]))
    x = g("Concat", g("Mul", size, g("Cos", phase)), g("Mul", size, g("Sin", phase)), axis=1)
    x = g.transposed("generator/istft/stft", x, (22, 1, 20), stride=5, pad=0, bias=False)
    window = g("Slice", np.linspace(0, 1.5, 20), [0], [20], at="generator/istft/stft/Slice_1")
    start = g("Div", g("Slice", x, [10], [20], [2]), g("Slice", window, [10], [20]))
    x = g("Mul", g("Concat", start, g("Slice", x, [20], [-10], [2]), axis=2), 4.0)
    inputs = [
        helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, None]),
        helper.make_tensor_value_info("style", TensorProto.FLOAT, [1, 256]),
        helper.make_tensor_value_info("speed", TensorProto.FLOAT, [1]),
    ]
    output = helper.make_tensor_value_info(g("Reshape", x, [1, -1]), TensorProto.FLOAT, [1, None])
    graph = helper.make_graph(g.nodes, "tiny", inputs, [output], g.weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=8)
    onnx.save(model, file)
    return model
