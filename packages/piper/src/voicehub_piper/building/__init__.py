"""From a voice's graph to the parts that run. Only a voice's first use gets here, and to onnx.

The graph is an encoder, a flow and a decoder. Each of the last two is cut off if it is of the usual
kind, and what is not runs as it is, with the encoder.
"""

from pathlib import Path
from typing import Any

import onnx

from voicehub_kernels import Convolution, Kernel
from voicehub_phonemes import Parts, pruned
from voicehub_piper.building.cutting import UnusualError
from voicehub_piper.building.decoder import as_image, cut_off_decoder, decoder_stages, reach
from voicehub_piper.building.flow import cut_off_flow


def build(file: Path, kernel: Kernel | None) -> Parts:
    model = onnx.load(file, "protobuf")
    outputs = [model.graph.output[0].name]
    durations = [node.output[0] for node in model.graph.node if node.op_type == "Ceil"]
    durations = durations if len(durations) == 1 else []
    facts: dict[str, Any] = {"durations": durations}
    graphs, layers = {}, list[Convolution]()
    if decoder := cut_off_decoder(model):
        outputs = [tensor.name for tensor in decoder.graph.input]
        hop, context = reach(decoder.graph)
        facts["decoder"] = {"inputs": outputs, "hop": hop, "context": context}
        if kernel and (flow := cut_off_flow(model, outputs[0], kernel, layers)):
            facts["flow"] = flow
            outputs = [*flow["inputs"], *outputs[1:]]
    facts["outputs"] = list(dict.fromkeys(outputs + durations))
    graphs["encoder"] = pruned(model, facts["outputs"])
    del model  # its memory is freed only as a whole, and the decoder's layers need room
    if decoder:
        try:
            facts["decoder"]["stages"] = kernel and decoder_stages(decoder.graph, kernel, layers)
        except UnusualError:
            facts["decoder"]["stages"] = None
        if not facts["decoder"]["stages"]:
            graphs["decoder"] = as_image(decoder)
    facts["layers"] = [layer.facts for layer in layers]
    return Parts(graphs, {str(n): layer.packed for n, layer in enumerate(layers)}, facts)
