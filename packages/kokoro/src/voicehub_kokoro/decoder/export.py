"""Takes onnx-community's export apart: the text side as a graph, and the rest as layers."""

import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from onnx import ModelProto, NodeProto, TensorProto, numpy_helper

from voicehub.plugin import Samples
from voicehub_kokoro.decoder.engine import Layer
from voicehub_kokoro.decoder.network import BLOCKS, STAGES, residual_blocks
from voicehub_phonemes import pruned

#: The `structure` that `Network` follows.
KNOWN = "a61e90c4a363ba5201a86fd7eda00d8ff061e3abcd1c7d50e7b09bd0e7f79847"
_PREFIX = "/decoder/decoder/"
# The nodes whose results the network starts from.
_GIVEN = {"frames": "Concat", "text": "asr_res/asr_res.0/Conv", "signal": "generator/Reshape_3"}


def structure(model: ModelProto) -> str:
    """A digest of all but the weights, so that a model that was trained further has the same."""
    digest = hashlib.sha256()
    for node in model.graph.node:
        values = [(each.name, _plain(each)) for each in node.attribute]
        digest.update(repr((node.name, node.op_type, *node.input, *node.output, values)).encode())
    for tensor in model.graph.initializer:
        digest.update(repr((tensor.name, tensor.data_type, *tensor.dims)).encode())
        if tensor.data_type != TensorProto.FLOAT or not tensor.dims:
            digest.update(numpy_helper.to_array(tensor).tobytes())
    return digest.hexdigest()


def _plain(attribute: Any) -> Any:
    return attribute.i, attribute.f, attribute.s, *attribute.ints, *attribute.floats


class Export:
    def __init__(self, model: ModelProto) -> None:
        self._model = model
        self._nodes = {node.name.removeprefix(_PREFIX): node for node in model.graph.node}
        self._makers = {name: node for node in model.graph.node for name in node.output}
        self._weights = {tensor.name: tensor for tensor in model.graph.initializer}

    def given(self) -> dict[str, str]:
        """The tensors that the network needs of the text side, by its names for them."""
        styles = {name.removesuffix("/fc/Gemm"): name for name in self._nodes if name[0] != "/"}
        nodes = _GIVEN | {norm: name for norm, name in styles.items() if norm != name}
        return {own: self._nodes[name].output[0] for own, name in nodes.items()}

    def text_side(self, outputs: list[str]) -> ModelProto:
        """The part of the graph that makes these, with not a step changed.

        The source's phase is partly rounding noise, so a last digit of the pitch changes the take.
        """
        return pruned(self._model, outputs)

    def spectra(self) -> ModelProto:
        """From windows of the source, laid end to end, to their sizes and phases.

        Only onnxruntime's own STFT has the same rounding noise.
        """
        signal = self._nodes["generator/STFT"].input[0]
        part = pruned(self._model, self._nodes["generator/Concat_3"].output, {signal: [1, None]})
        part.graph.input[0].name = "windows"
        stft = next(node for node in part.graph.node if node.op_type == "STFT")
        stft.input[:2] = "windows", stft.input[3]  # the hop becomes the window's length
        return part

    def constants(self) -> dict[str, Samples]:
        pool, bias = self._arrays(self._nodes[f"{BLOCKS[-1]}/pool/ConvTranspose"])
        window = self._arrays(self._nodes["generator/istft/stft/Slice_1"])[0]
        return {"pool": pool[:, 0].T.copy(), "pool_bias": bias, "window": window}

    def layers(self) -> Iterator[tuple[str, Layer]]:
        for block in BLOCKS:
            yield self._layer(f"{block}/conv1x1", exact=True)
            # In 8 bits, these five would double the distance from the exact sound.
            slope = 1 if block == BLOCKS[-1] else 0.2
            yield self._layer(f"{block}/conv1", slope=slope, exact=True)
            yield self._layer(f"{block}/conv2", slope=0.2)
        for stage in range(len(STAGES)):
            yield self._transposed(f"generator/ups.{stage}", slope=0.1)
            yield self._layer(f"generator/noise_convs.{stage}", exact=True)
            for block in residual_blocks(stage):
                for name in (f"{block}/convs{half}.{step}" for step in range(3) for half in (1, 2)):
                    yield self._layer(name, snake=self._snake(name))
        yield self._layer("generator/conv_post", slope=0.01, exact=True)
        yield self._transposed("generator/istft/stft")

    def _layer(self, name: str, **more: Any) -> tuple[str, Layer]:
        node = self._nodes[f"{name}/Conv"]
        weight, bias = self._weight_and_bias(node, outputs_axis=0)
        (dilation,), (left, right) = _ints(node, "dilations"), _ints(node, "pads")
        if (stride := _ints(node, "strides")[0]) > 1:  # the network lays its rows side by side
            out, channels, _ = weight.shape
            weight = weight.reshape(out, channels, -1, stride).transpose(0, 3, 1, 2)
            weight, left, right = weight.reshape(out, stride * channels, -1), 0, 0
        return name, Layer(weight, bias, (left, right), dilation, **more)

    def _transposed(self, name: str, slope: float = 1) -> tuple[str, Layer]:
        """As a plain convolution, each of whose rows holds `stride` rows of the result."""
        node = self._nodes[f"{name}/ConvTranspose"]
        (weight, bias), (stride,) = self._weight_and_bias(node, 1), _ints(node, "strides")
        channels, out, _ = weight.shape
        weight = weight.reshape(channels, out, -1, stride)[:, :, ::-1].transpose(3, 1, 0, 2)
        reach = weight.shape[-1] - 1
        weight, bias = weight.reshape(stride * out, channels, -1), np.tile(bias, stride)
        return name, Layer(weight, bias, (reach, reach), slope=slope, exact=True)

    def _snake(self, layer: str) -> Samples:
        node = self._nodes[f"{layer}/Conv"]
        for index in (0, 1, 1, 0, 0):  # back through Add, Mul, Pow and Sin, to `a * x`
            node = self._makers[node.input[index]]
        return self._arrays(node)[0].ravel()

    def _weight_and_bias(self, node: NodeProto, outputs_axis: int) -> tuple[Samples, Samples]:
        weight, *bias = self._arrays(node)
        return weight, bias[0] if bias else np.zeros(weight.shape[outputs_axis], np.float32)

    def _arrays(self, node: NodeProto) -> list[Samples]:
        return [numpy_helper.to_array(self._weights[n]) for n in node.input if n in self._weights]


def _ints(node: NodeProto, name: str) -> list[int]:
    return next(list(each.ints) for each in node.attribute if each.name == name)
