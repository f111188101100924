"""Any CTC checkpoint, on any device, through transformers."""

from contextlib import ExitStack
from typing import Any

import numpy as np
import torch
from transformers import AutoFeatureExtractor, AutoModelForCTC, AutoTokenizer
from transformers.utils import logging

from voicehub import InvalidInputError
from voicehub.plugin import Samples, torch_device
from voicehub_align.letters import RATE, Floats
from voicehub_align.model import CtcModel

# torch keeps compiled kernels for each length of input, so lengths are rounded up to this.
_BLOCK = RATE * 32 // 100


class TorchModel(CtcModel):
    def __init__(self, checkpoint: str, device: str) -> None:
        place = torch_device(device)
        # bfloat16 is as accurate, and three times as fast, but only on a CPU that has it.
        halved = str(place) == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16")
        try:
            model = _load_quietly(checkpoint)
            self._features: Any = AutoFeatureExtractor.from_pretrained(checkpoint)
            tokenizer: Any = AutoTokenizer.from_pretrained(checkpoint)
        except (OSError, ValueError, TypeError) as error:
            reason = str(error).strip().partition("\n")[0]
            raise InvalidInputError(f"Cannot load {checkpoint} as a CTC model: {reason}") from None
        self._model = model.to(place, torch.bfloat16 if halved else torch.float32)
        vocabulary, space = tokenizer.get_vocab(), getattr(tokenizer, "word_delimiter_token", "")
        letters = sum(len(token) == 1 and token != space for token in vocabulary)
        if space not in vocabulary or 2 * letters < len(vocabulary) - len(
            tokenizer.all_special_ids
        ):
            raise InvalidInputError(f"{checkpoint} does not spell words letter by letter.")
        super().__init__(vocabulary, tokenizer.pad_token_id, space)

    def scores(self, samples: Samples) -> Floats:
        model, padded = self._model, np.pad(samples, (0, -len(samples) % _BLOCK))
        with torch.inference_mode():
            inputs = self._features(padded, sampling_rate=RATE, return_tensors="pt")
            logits = model(**inputs.to(model.device, model.dtype)).logits[0]
            return np.asarray(
                logits[: round(len(logits) * len(samples) / len(padded))].float().cpu()
            )


def _load_quietly(checkpoint: str) -> Any:
    """transformers would draw a bar, and report a weight that only training uses."""
    log: Any = logging
    with ExitStack() as restore:
        restore.callback(log.set_verbosity, log.get_verbosity())
        log.set_verbosity_error()
        if log.is_progress_bar_enabled():
            restore.callback(log.enable_progress_bar)
            log.disable_progress_bar()
        return AutoModelForCTC.from_pretrained(checkpoint)
