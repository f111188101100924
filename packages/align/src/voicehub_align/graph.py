"""wav2vec 2.0's base model as ONNX graphs, from the weights that transformers saves.

Every tensor is by time and then channel, so each strided convolution is a matrix product too.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from onnx import ModelProto, TensorProto, helper, numpy_helper

from voicehub_align.letters import Floats
from voicehub_phonemes import Parts

#: Without VNNI, x86 adds two products of bytes in 16 bits. Weights up to this cannot overflow
#: that, so every CPU computes the same sums.
_LARGEST_WEIGHT = 64
_ONNXRUNTIMES_OWN = ("BiasGelu", "DynamicQuantizeMatMul", "Gelu")
_CONVOLUTIONS = "wav2vec2.feature_extractor.conv_layers"


def wav2vec2(config: Mapping[str, Any], weight: Callable[[str], Floats]) -> Parts:
    """The graph `features` takes `samples`, with a mean of 0 and a variance of 1, and the `part` of
    them to work on. The graph `scores` takes the features of all parts."""
    first, second = _Graph(config, weight), _Graph(config, weight)
    first.features("samples", "part")
    x = second.op("Add", "features", second.positions("features"))
    x = second.norm(x, "wav2vec2.encoder.layer_norm")
    for number in range(config["num_hidden_layers"]):
        x = second.layer(x, f"wav2vec2.encoder.layers.{number}")
    x = second.op("MatMul", x, weight("lm_head.weight").T)
    second.op("Add", x, weight("lm_head.bias"))
    graphs = {"features": first.model(samples=1, part=1), "scores": second.model(features=2)}
    # The samples from one frame to the next, and those that one frame needs.
    hop = field = 1
    for size, stride in zip(config["conv_kernel"], config["conv_stride"], strict=True):
        hop, field = hop * stride, field + (size - 1) * hop
    return Parts(graphs, facts={"hop": hop, "field": field})


class _Graph:
    def __init__(self, config: Mapping[str, Any], weight: Callable[[str], Floats]) -> None:
        self._config, self._weight = config, weight
        versions = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        self._model = ModelProto(ir_version=8, opset_import=versions)

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node, and return its output's name. An input is such a name, or a constant."""
        graph, names = self._model.graph, []
        for value in inputs:
            if not isinstance(name := value, str):
                name = f"constant{len(graph.initializer)}"
                constant = np.asarray(value, np.int64 if isinstance(value, int | list) else None)
                graph.initializer.append(numpy_helper.from_array(constant, name))
            names.append(name)
        domain = "com.microsoft" if kind in _ONNXRUNTIMES_OWN else ""
        output = f"{kind}{len(graph.node)}"
        graph.node.append(helper.make_node(kind, names, [output], domain=domain, **attributes))
        return output

    def model(self, **ranks: int) -> ModelProto:
        """With these inputs, and the last node's output."""
        graph, tensor = self._model.graph, helper.make_tensor_value_info
        graph.name = "wav2vec2"
        graph.input.extend(tensor(name, TensorProto.FLOAT, [None] * ranks[name]) for name in ranks)
        graph.output.append(tensor(graph.node[-1].output[0], TensorProto.FLOAT, [None] * 2))
        return self._model

    def product(self, x: str, matrix: Floats) -> str:
        """`x @ matrix.T` in int8. Each row of both has its own scale, or one loud frame would
        leave the others a few levels."""
        op, tiny = self.op, np.float32(1e-12)
        scales = np.abs(matrix).max(axis=1) / _LARGEST_WEIGHT + tiny
        rounded = np.rint(matrix / scales[:, None]).astype(np.int8).T
        peaks = op("Add", op("ReduceMax", op("Abs", x), axes=[1]), tiny)
        return op("Mul", op("DynamicQuantizeMatMul", op("Div", x, peaks), rounded, scales), peaks)

    def linear(self, x: str, name: str) -> str:
        x = self.product(x, self._weight(f"{name}.weight"))
        return self.op("Add", x, self._weight(f"{name}.bias"))

    def norm(self, x: str, name: str) -> str:
        weights = (self._weight(f"{name}.{part}") for part in ("weight", "bias"))
        return self.op("LayerNormalization", x, *weights, epsilon=self._config["layer_norm_eps"])

    def windows(self, x: str, layer: int) -> tuple[str, Floats]:
        """A row for each place of this layer's kernel, and the kernel as a matrix."""
        op, kernel = self.op, self._weight(f"{_CONVOLUTIONS}.{layer}.conv.weight")
        size, stride = kernel.shape[2], self._config["conv_stride"][layer]
        room = op("Sub", op("Gather", op("Shape", x), 0), size - 1)
        places = op("Add", op("Unsqueeze", op("Range", 0, room, stride), [1]), [*range(size)])
        rows = op("Flatten", op("Gather", x, places))
        return rows, kernel.transpose(0, 2, 1).reshape(len(kernel), -1)

    def features(self, samples: str, part: str) -> str:
        op, weight = self.op, self._weight
        # The first layer's channels are normalised over all the samples. Their variances follow
        # from the covariance of its few inputs, so the rest can be done a part at a time.
        rows, kernel = self.windows(samples, 0)
        rows = op("Sub", rows, means := op("ReduceMean", rows, axes=[0]))
        count = op("Cast", op("Shape", rows, end=1), to=TensorProto.FLOAT)
        covariance = op("Div", op("Gemm", rows, rows, transA=1), count)
        variances = op("ReduceSum", op("Mul", op("MatMul", covariance, kernel.T), kernel.T), [0])
        deviations = op("Sqrt", op("Add", op("Relu", variances), np.float32(1e-5)))
        gains = op("Div", weight(f"{_CONVOLUTIONS}.0.layer_norm.weight"), deviations)
        x = op("MatMul", op("Sub", self.windows(part, 0)[0], means), op("Mul", kernel.T, gains))
        x = op("BiasGelu", x, weight(f"{_CONVOLUTIONS}.0.layer_norm.bias"))
        for layer in range(1, len(self._config["conv_stride"])):
            x = op("Gelu", self.product(*self.windows(x, layer)))
        x = self.norm(x, "wav2vec2.feature_projection.layer_norm")
        return self.linear(x, "wav2vec2.feature_projection.projection")

    def positions(self, x: str) -> str:
        op, name = self.op, "wav2vec2.encoder.pos_conv_embed.conv"
        length, direction = self._weight(f"{name}.weight_g"), self._weight(f"{name}.weight_v")
        kernel = length * direction / np.sqrt(np.square(direction).sum(axis=(0, 1)))
        size, groups = kernel.shape[2], self._config["num_conv_pos_embedding_groups"]
        x, pads = op("Unsqueeze", op("Transpose", x), [0]), [size // 2, (size - 1) // 2]
        x = op("Conv", x, kernel, self._weight(f"{name}.bias"), group=groups, pads=pads)
        return op("Gelu", op("Transpose", op("Squeeze", x, [0])))

    def layer(self, x: str, name: str) -> str:
        op, heads = self.op, self._config["num_attention_heads"]

        def by_head(part: str, order: list[int]) -> str:
            projected = self.linear(x, f"{name}.attention.{part}_proj")
            return op("Transpose", op("Reshape", projected, [0, heads, -1]), perm=order)

        scale = np.float32((self._config["hidden_size"] / heads) ** -0.5)
        scores = op("Mul", op("MatMul", by_head("q", [1, 0, 2]), by_head("k", [1, 2, 0])), scale)
        y = op("MatMul", op("Softmax", scores), by_head("v", [1, 0, 2]))
        y = op("Flatten", op("Transpose", y, perm=[1, 0, 2]))
        x = op("Add", x, self.linear(y, f"{name}.attention.out_proj"))
        x = self.norm(x, f"{name}.layer_norm")
        y = op("Gelu", self.linear(x, f"{name}.feed_forward.intermediate_dense"))
        x = op("Add", x, self.linear(y, f"{name}.feed_forward.output_dense"))
        return self.norm(x, f"{name}.final_layer_norm")
