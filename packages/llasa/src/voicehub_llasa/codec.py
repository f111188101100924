"""XCodec2, as transformers has it."""

import json
from typing import Any

import numpy as np
import torch
import transformers

from voicehub import LLMBackendCompatibilityError
from voicehub.plugin import Samples, checkpoint_file, torch_device
from voicehub_llasa.rates import CODE_SAMPLES, SAMPLE_RATE


def features(samples: Samples) -> dict[str, torch.Tensor]:
    """The encoder's inputs. Xcodec2FeatureExtractor makes the same, but needs torchaudio."""
    padded = np.pad(samples, (0, CODE_SAMPLES - len(samples) % CODE_SAMPLES))
    extractor: Any = transformers.SeamlessM4TFeatureExtractor
    mel = extractor()(
        np.pad(padded, CODE_SAMPLES // 2), sampling_rate=SAMPLE_RATE, return_tensors="pt"
    )
    return {
        "input_values": torch.from_numpy(padded)[None, None],
        "input_features": mel["input_features"],
    }


class XCodec2:
    def __init__(self, name: str, device: str) -> None:
        self._device = torch_device(device)
        config = checkpoint_file(name, "config.json")
        model_class: Any = transformers.Xcodec2Model
        missing = ["config.json"]
        if config and json.loads(config.read_bytes()).get("architectures") == ["Xcodec2Model"]:
            weights = checkpoint_file(name, "model.safetensors")  # a folder needs no network
            folder = config.parent if weights and weights.parent == config.parent else name
            model, report = model_class.from_pretrained(
                folder, dtype=torch.float32, output_loading_info=True
            )
            missing = report["missing_keys"]  # transformers would fill them at random
        if missing:
            raise LLMBackendCompatibilityError(
                f"{name} is not XCodec2 in transformers' format. Use HKUSTAudio/xcodec2-hf."
            )
        self._model = model.to(self._device).eval()

    @torch.inference_mode()
    def encode(self, samples: Samples) -> list[int]:
        inputs = {name: value.to(self._device) for name, value in features(samples).items()}
        return list(self._model.encode(**inputs).audio_codes.flatten().tolist())

    @torch.inference_mode()
    def decode(self, codes: list[int]) -> Samples:
        sound = self._model.decode(torch.tensor([[codes]], device=self._device)).audio_values
        return np.asarray(sound.flatten().cpu().numpy())
