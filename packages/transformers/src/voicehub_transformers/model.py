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


def default_dtype(device: str, stored: str) -> str:
    """float32 on a CPU. On CUDA, these models' makers load float32 weights as bfloat16."""
    if device.startswith("cpu"):
        return "float32"
    return "bfloat16" if device.startswith("cuda") and "float16" not in stored else "auto"


class LocalModel:
    def __init__(
        self,
        checkpoint: str,
        device: str,
        optimization: TTSOptimizationConfig,
        revision: str | None,
    ) -> None:
        self._checkpoint, self._device, self._optimization = checkpoint, device, optimization
        self._revision = revision
        self._dtype = str(optimization.dtype or "auto").removeprefix("torch.")
        # Requests take turns a step at a time: one step already uses the whole device.
        self._turn = threading.Lock()

    def load(self) -> None:
        from transformers import AutoConfig

        self._device = torch_device(self._device)
        stored = self._pretrained(AutoConfig).dtype
        dtype = default_dtype(self._device, str(stored)) if self._dtype == "auto" else self._dtype
        #: Whether the weights were rounded unasked. Training and export then read them again.
        self._rounded = (self._dtype, dtype) == ("auto", "bfloat16")
        self._use(self._read(dtype))
        self._tokenizer_files = {}  # read now, since the checkpoint may be gone after training
        for name in (*_TOKENIZER, "chat_template.jinja"):
            with suppress(OSError):  # the first is there, or the family would not have loaded
                if file := checkpoint_file(self._checkpoint, name, self._revision):
                    self._tokenizer_files[name] = file.read_bytes()

    def _read(self, dtype: str) -> Any:
        from transformers import AutoModelForCausalLM

        model, report = self._pretrained(
            AutoModelForCausalLM,
            dtype=dtype,
            attn_implementation=self._optimization.attn_implementation,
            output_loading_info=True,
        )
        if missing := sorted(report["missing_keys"]):  # transformers would fill them at random
            raise InvalidInputError(f"{self._checkpoint} lacks weights, such as {missing[0]}.")
        return model

    def _pretrained(self, kind: Any, **how: Any) -> Any:
        how |= {"revision": self._revision, "trust_remote_code": False}
        with suppress(OSError):  # or it would ask the hub about each file, at each start
            return kind.from_pretrained(self._checkpoint, local_files_only=True, **how)
        return kind.from_pretrained(self._checkpoint, **how)

    def _use(self, model: Any) -> None:
        import torch

        self._model = self._forward = model  # frees any earlier weights before these move
        model.to(self._device).eval()
        # transformers is renaming this argument.
        self._cache_name = (
            "cache" if "cache" in signature(model.forward).parameters else "past_key_values"
        )
        if self._optimization.compile:
            self._forward = torch.compile(model, dynamic=True)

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
        with self._turn:
            if self._rounded:
                self._use(self._read("auto"))
                self._rounded = False
        return self._model.train()

    def export(self, folder: Path) -> None:
        with self._turn:
            (self._read("auto") if self._rounded else self._model).save_pretrained(folder)
        for name, content in self._tokenizer_files.items():
            (folder / name).write_bytes(content)
