"""How far each of Kokoro's paths lies from the makers' graph, from one word to 510 phonemes."""

import json
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.cpu_voices import on_path, paths
from benchmarks.harness import Row
from voicehub.plugin import End

_LONGEST = (
    "When the tide turned, the boats that had waited behind the sea wall since noon put out one "
    "after another, their lamps already lit, and the women who had carried the nets down to the "
    "quay stood a while longer in the wind, counting the sails as they passed the point, before "
    "they climbed back through the narrow streets to kitchens where the fires had burned low, and "
    "where the children, who had promised to stay awake, lay sleeping across the benches with "
    "their boots still on their feet and their suppers cold on the table beside them, "
    "untouched since six."
)
#: A voice, its text and its speed.
Case = tuple[str, str, float]
TAKES = (
    ("af_heart", "Yes.", 1),
    ("am_adam", "Go!", 2),
    ("af_bella", "Is the shop still open?", 1),
    ("af_nicole", "Shut the gate.", 1),
    ("af_sky", "Six thick socks.", 0.5),
    ("am_michael", "He folded the map, and put it back in his coat.", 1),
    ("am_onyx", "Nobody answered.", 1),
    ("am_puck", "What a strange idea!", 1.3),
    ("bf_emma", "The kettle has just boiled.", 1),
    ("bf_lily", "Mind the step.", 1),
    ("bm_george", "Rain is likely by Thursday.", 1),
    ("bm_lewis", "Well… perhaps.", 1),
    ("ef_dora", "El tren sale a las ocho.", 1),
    ("em_alex", "¿Dónde está la llave?", 1),
    ("ff_siwis", "Il fait très beau ce matin.", 1),
    ("hf_alpha", "आज मौसम अच्छा है।", 1),
    ("if_sara", "La cena è pronta.", 1),
    ("pm_alex", "Muito obrigado.", 1),
    ("jf_alpha", "Thank you very much.", 1),
    ("zm_yunxi", "See you tomorrow.", 1),
    ("af_sarah", _LONGEST, 1.5),
)


class Take(NamedTuple):
    inputs: dict[str, Any]
    samples: Any
    durations: Any


def exact() -> Iterator[Row]:
    for path in dict.fromkeys([*paths(), "portable"]):
        name, takes = _compared(path, "exact", TAKES)
        levels = [decibels(*pair) for pair in takes]
        figures = f"median {np.median(levels):.0f} dB, in {len(levels)} voices"
        least = min(levels)
        yield f"Kokoro, {name}: least exact", f"{least:.0f} dB", "60 dB", least >= 60, figures


def int8() -> Iterator[Row]:
    """Where the CPU has no instructions for it, the same arithmetic is emulated."""
    from voicehub_kernels import find_kernel

    kernel = find_kernel("int8")
    path = kernel.name if kernel.precision == "int8" else f"{kernel.name}-int8"
    name, takes = _compared(path, "int8", TAKES[:-1])
    distances = [log_mel_distance(*pair) for pair in takes]
    mean, figures = np.mean(distances), f"at most {max(distances):.2f} dB, in {len(takes)} voices"
    yield (
        f"Kokoro, {name}, int8: log-mel distance",
        f"{mean:.2f} dB",
        "0.4 dB",
        mean <= 0.4,
        figures,
    )


def _compared(path: str, precision: str, cases: Sequence[Case]) -> tuple[str, list[Any]]:
    """The path's name, and each take of the makers' with ours."""
    from packages.kokoro.tests.kokoro_folder import kokoro_folder

    from voicehub_kokoro.graph import Graph

    folder, pairs = kokoro_folder("model"), []
    with on_path(path):
        graph = Graph(folder / "onnx/model.onnx", precision=precision)
    for take in makers_takes(folder, cases):
        samples, durations = graph.run(take.inputs, End())
        np.testing.assert_array_equal(durations, take.durations)  # words are timed by these
        pairs.append((take.samples, samples))
    return graph.path, pairs


def makers_takes(folder: Path, cases: Sequence[Case] = TAKES) -> Iterator[Take]:
    """From their graph in plain onnxruntime. Each is made once, and kept beside the folder."""
    session = None
    for voice, text, speed in cases:
        inputs = graph_inputs(folder, voice, text, speed)
        key = zlib.crc32(b"".join(tensor.tobytes() for tensor in inputs.values()))
        file = folder.parent / f"{voice}-{key}.npz"
        if not file.exists():
            session = session or _with_durations(folder / "onnx/model.onnx")
            np.savez(file, *(tensor.ravel() for tensor in session.run(None, inputs)))
        with np.load(file) as arrays:
            yield Take(inputs, *arrays.values())


def graph_inputs(folder: Path, voice: str, text: str, speed: float) -> dict[str, Any]:
    from voicehub_kokoro.phonemes import MOST_PHONEMES, Reader
    from voicehub_kokoro.voices import language_of, read_styles

    symbols = json.loads((folder / "tokenizer.json").read_bytes())["model"]["vocab"]
    language = language_of(voice) if voice[0] not in "jz" else "en_US"  # those need extras
    phonemes = Reader(language, symbols).phonemize(text).replace("\n", " ")
    ids = [symbols[phoneme] for phoneme in phonemes[:MOST_PHONEMES]]
    return {
        "input_ids": np.array([[0, *ids, 0]], np.int64),
        "style": read_styles(folder / f"voices/{voice}.bin")[None, len(ids) - 1],
        "speed": np.array([speed], np.float32),
    }


def _with_durations(graph: Path) -> Any:
    import onnx
    import onnxruntime

    model = onnx.load(graph)
    model.graph.output.add(name="/encoder/Clip_output_0")
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), settings)


def decibels(theirs: Any, ours: Any) -> float:
    """From their sound down to our difference from it."""
    return float(20 * np.log10(np.linalg.norm(theirs) / np.linalg.norm(ours - theirs)))


def log_mel_distance(theirs: Any, ours: Any) -> float:
    """The mean difference in dB over 80 bands, with a floor 80 dB below their peak."""
    hertz = np.fft.rfftfreq(1024, 1 / 24000)
    edges = 700 * np.geomspace(1, 1 + hertz[-1] / 700, 82) - 700
    bands = np.array([np.interp(hertz, edges[n : n + 3], [0, 1, 0]) for n in range(80)])
    frames = np.lib.stride_tricks.sliding_window_view([theirs, ours], 1024, 1)[:, ::256]
    power = abs(np.fft.rfft(frames * np.hanning(1024))) ** 2 @ bands.T
    levels = 10 * np.log10(np.maximum(power, power[0].max() * 1e-8))
    return float(abs(levels[0] - levels[1]).mean())
