"""A CTC model in this process, through transformers."""

import threading
from contextlib import ExitStack
from typing import Any

import numpy as np
import torch
from transformers import AutoFeatureExtractor, AutoModelForCTC, AutoTokenizer
from transformers.utils import logging

from voicehub import InvalidInputError
from voicehub.plugin import Samples, torch_device
from voicehub_align.letters import RATE, Floats, Letters

# Attention's cost grows with the square of its input, so a long take is heard a window at a time,
# with some context on each side. All are whole numbers of frames.
_WINDOW, _CONTEXT = 12 * RATE, 2 * RATE
# The model mishears a word at the very edge of its input.
_MARGIN = RATE * 16 // 100
# torch keeps compiled kernels for each length of input, so lengths are rounded up to this.
_BLOCK = 2 * _MARGIN


class CtcModel:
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
        vocabulary, space = tokenizer.get_vocab(), getattr(tokenizer, "word_delimiter_token", None)
        letters = {t.lower(): i for t, i in vocabulary.items() if len(t) == 1 and t != space}
        if (
            space not in vocabulary
            or len(letters) < (len(vocabulary) - len(tokenizer.all_special_ids)) / 2
        ):
            raise InvalidInputError(f"{checkpoint} does not spell words letter by letter.")
        self._alphabet = "\0 " + "".join(letter[0] for letter in letters)
        self._columns = [tokenizer.pad_token_id, vocabulary[space], *letters.values()]
        self._lock = threading.Lock()  # one pass already uses every core

    def hear(self, samples: Samples) -> Letters:
        """`samples` are at `RATE`."""
        padded, parts = np.pad(samples, (_MARGIN, _MARGIN + -len(samples) % _BLOCK)), []
        starts = range(0, max(1, len(padded) - _CONTEXT), _WINDOW)
        for start in starts:
            lead = min(start, _CONTEXT)
            window = padded[start - lead : start + _WINDOW + _CONTEXT]
            scores = self._scores(window)
            hop = round(100 * len(window) / len(scores) / RATE) * RATE // 100
            parts.append(scores[lead // hop :][: None if start == starts[-1] else _WINDOW // hop])
        scores = np.concatenate(parts)
        costs = scores.max(axis=1, keepdims=True) - scores
        return Letters(self._alphabet, costs, hop / RATE, -_MARGIN / RATE)

    def _scores(self, samples: Samples) -> Floats:
        model = self._model
        with self._lock, torch.inference_mode():
            inputs = self._features(samples, sampling_rate=RATE, return_tensors="pt")
            logits = model(**inputs.to(model.device, model.dtype)).logits
            return np.asarray(logits[0, :, self._columns].float().cpu())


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
