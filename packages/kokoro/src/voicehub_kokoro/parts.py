"""What the cache keeps of a graph's file. Only a model's first use comes here."""

from pathlib import Path

import onnx

from voicehub import InvalidInputError
from voicehub_kokoro.decoder import export
from voicehub_kokoro.decoder.engine import Engine
from voicehub_kokoro.fusion import fuse
from voicehub_phonemes import Parts


def read_parts(file: Path, engine: Engine | None) -> Parts:
    """The export that we know is cut, for `engine`. Any other stays whole.

    Either way there is one graph, `model`, whose first output is the durations.
    """
    model = onnx.load(file, "protobuf")
    rounded = {node.output[0] for node in model.graph.node if node.op_type == "Round"}
    durations = [node.output[0] for node in model.graph.node if rounded & {*node.input}]
    inputs = {tensor.name for tensor in model.graph.input}
    if len(durations) != 1 or inputs != {"input_ids", "style", "speed"}:
        raise InvalidInputError(f"{file} is not onnx-community's export of Kokoro-82M.")
    if not engine or export.structure(model) != export.KNOWN:
        model.graph.output.insert(0, onnx.ValueInfoProto(name=durations[0]))
        fuse(model.graph)
        return Parts({"model": model})
    known = export.Export(model)
    given, arrays, layers = known.given(), known.constants(), {}
    for name, layer in known.layers():
        layers[name], packed = engine.pack(layer)
        arrays |= {f"{name}:{part}": array for part, array in packed.items()}
    graphs = {"model": known.text_side([*durations, *given.values()]), "spectra": known.spectra()}
    return Parts(graphs | engine.graphs(), arrays, {"given": list(given), "layers": layers})
