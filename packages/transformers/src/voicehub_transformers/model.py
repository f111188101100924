"""A causal language model in this process. torch is imported only when it loads."""

import threading
from collections.abc import Generator
from contextlib import suppress
from inspect import signature
from pathlib import Path
from typing import Any

from voicehub import InvalidInputError, TokenGenerationRequest, TTSOptimizationConfig
from voicehub.plugin import checkpoint_file, torch_device

_TOKENIZER = ("tokenizer.json", "tokenizer_config.json", "special_tokens_map.json")


class LocalModel:
    def __init__(self, checkpoint: str, device: str, optimization: TTSOptimizationConfig) -> None:
        self._checkpoint, self._device, self._optimization = checkpoint, device, optimization
        self._dtype = str(optimization.dtype or "auto").removeprefix("torch.")
        # Requests take turns a step at a time: one step already uses the whole device.
        self._turn = threading.Lock()

    def load(self) -> None:
        import torch
        from transformers import AutoModelForCausalLM

        device = torch_device(self._device)
        load: Any = AutoModelForCausalLM.from_pretrained
        model, report = load(
            self._checkpoint,
            dtype="float32" if (self._dtype, device) == ("auto", "cpu") else self._dtype,
            attn_implementation=self._optimization.attn_implementation,
            trust_remote_code=False,
            output_loading_info=True,
        )
        if missing := sorted(report["missing_keys"]):  # transformers would fill them at random
            raise InvalidInputError(f"{self._checkpoint} lacks weights, such as {missing[0]}.")
        self._model = model.to(device).eval()
        # transformers is renaming this argument.
        self._cache_name = (
            "cache" if "cache" in signature(model.forward).parameters else "past_key_values"
        )
        self._forward = torch.compile(model, dynamic=True) if self._optimization.compile else model
        self._tokenizer_files = {}  # read now, since the checkpoint may be gone after training
        for name in (*_TOKENIZER, "chat_template.jinja"):
            with suppress(OSError):  # the first is there, or the family would not have loaded
                if file := checkpoint_file(self._checkpoint, name):
                    self._tokenizer_files[name] = file.read_bytes()

    def generate(self, request: TokenGenerationRequest) -> Generator[int, None, str]:
        from voicehub_transformers.sampling import Sampler

        ends = self._model.config.eos_token_id
        stops = {*request.stop_token_ids, *(ends if isinstance(ends, list) else [ends])}
        sampler, ids, cache = Sampler(request), list(request.prompt_token_ids), None
        for _ in range(request.max_new_tokens):
            logits, cache = self._step(ids, cache)
            yield (token := sampler.pick(logits))
            if token in stops:
                return "stop"
            ids = [token]
        return "length"

    def _step(self, ids: list[int], cache: Any) -> tuple[Any, Any]:
        import torch

        model = self._model
        with self._turn, torch.no_grad():
            training = model.training  # speaking between two training steps must not use dropout
            if training:
                model.eval()
            try:
                inputs = torch.tensor([ids], device=model.device)
                output = self._forward(
                    inputs, use_cache=True, logits_to_keep=1, **{self._cache_name: cache}
                )
            finally:
                if training:
                    model.train()
        return output.logits[:, -1].float(), output[self._cache_name]

    def for_training(self) -> Any:
        return self._model.train()

    def export(self, folder: Path) -> None:
        with self._turn:
            self._model.save_pretrained(folder)
        for name, content in self._tokenizer_files.items():
            (folder / name).write_bytes(content)
