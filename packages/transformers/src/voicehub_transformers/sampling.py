"""Choosing tokens as the engines do, with a generator for each request.

`model.generate` draws from torch's global generator, so concurrent requests would spoil each
other's seeds.
"""

from typing import Any

import torch
import transformers as hf

from voicehub import TokenGenerationRequest


class Sampler:
    def __init__(self, request: TokenGenerationRequest) -> None:
        self._request, self._ids = request, list(request.prompt_token_ids)
        self._generator = torch.Generator()
        self._generator.manual_seed(
            self._generator.seed() if request.seed is None else request.seed
        )
        self._steps: list[Any] = [
            hf.RepetitionPenaltyLogitsProcessor(float(request.repetition_penalty))
        ]
        if request.temperature:
            self._steps.append(hf.TemperatureLogitsWarper(float(request.temperature)))
            if request.min_p:
                self._steps.append(hf.MinPLogitsWarper(request.min_p))
            if request.top_k and request.top_k > 0:
                self._steps.append(hf.TopKLogitsWarper(request.top_k))
            if request.top_p and request.top_p < 1:
                self._steps.append(hf.TopPLogitsWarper(request.top_p))

    def pick(self, logits: torch.Tensor) -> int:
        ids = torch.tensor([self._ids], device=logits.device)
        for step in self._steps:
            logits = step(ids, logits)
        if self._request.temperature:
            token = torch.multinomial(logits.softmax(-1).cpu(), 1, generator=self._generator)
        else:
            token = logits.argmax()
        self._ids.append(int(token))
        return self._ids[-1]
