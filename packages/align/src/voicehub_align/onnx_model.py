"""The English model, in int8 on onnxruntime."""

import json
from functools import partial
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open

from voicehub import InvalidInputError
from voicehub.plugin import End, Samples
from voicehub_align.files import fetch
from voicehub_align.letters import Floats
from voicehub_align.model import CtcModel
from voicehub_phonemes import Parts, prepare, take_cores

#: How many frames go through the convolutions at once. A whole window would take 900 MB.
_PART = 200


class OnnxModel(CtcModel):
    def __init__(self, checkpoint: str) -> None:
        config, vocabulary, weights = fetch(checkpoint)
        try:
            settings = config.read_text("utf-8")
            tokens, blank = (
                json.loads(vocabulary.read_bytes()),
                json.loads(settings)["pad_token_id"],
            )
            super().__init__(tokens, blank, "|")
            prepared = prepare(weights, partial(_build, settings), variant=settings, device="cpu")
        except (SafetensorError, ValueError, LookupError) as error:
            raise InvalidInputError(
                f"The files of {checkpoint} are damaged ({error}). Delete those in "
                f"{weights.parent}, and what they link to, and download them again."
            ) from None
        self._features, self._scores = (prepared.sessions[n] for n in ("features", "scores"))
        self._hop, self._field = prepared.facts["hop"], prepared.facts["field"]

    def scores(self, samples: Samples) -> Floats:
        normal = (samples - samples.mean()) / np.sqrt(samples.var() + np.float32(1e-7))
        step, features = _PART * self._hop, []
        with take_cores(end := End()) as threads:
            for start in range(0, len(normal) - self._field + 1, step):
                part = normal[start : start + step - self._hop + self._field]
                features += self._features.run({"samples": normal, "part": part}, end, threads)
            [scores] = self._scores.run({"features": np.concatenate(features)}, end, threads)
        return np.asarray(scores)


def _build(config: str, weights: Path) -> Parts:
    from voicehub_align.graph import wav2vec2

    with safe_open(weights, "numpy") as file:
        return wav2vec2(json.loads(config), file.get_tensor)
