"""What is asked of a language model, and what comes back."""

import math
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any, Protocol

from voicehub._config.generation import TTSOptimizationConfig
from voicehub._plugins.hooks import first_result_spec
from voicehub.errors import InvalidInputError


def _token_ids(values: Sequence[Any], name: str) -> tuple[int, ...]:
    if any(type(v) is bool or not isinstance(v, Integral) or int(v) >> 63 for v in values):
        raise InvalidInputError(f"{name} must be integers from 0 to 2**63 - 1.")
    return tuple(map(int, values))


@dataclass(frozen=True)
class TokenGenerationRequest:
    """A prompt as token ids, with its budget and sampling settings."""

    prompt_token_ids: Sequence[int]
    max_new_tokens: int
    temperature: float = 1.0
    top_p: float | None = None
    top_k: int | None = None
    min_p: float | None = None
    repetition_penalty: float = 1.0
    stop_token_ids: Sequence[int] = ()
    seed: int | None = None

    def __post_init__(self) -> None:
        for name in ("prompt_token_ids", "stop_token_ids"):
            vars(self)[name] = _token_ids(getattr(self, name), name)
        sound = {
            "prompt_token_ids": len(self.prompt_token_ids) > 0,
            "max_new_tokens": self.max_new_tokens >= 1,
            "temperature": 0 <= self.temperature < math.inf,
            "top_p": self.top_p is None or 0 < self.top_p <= 1,
            "top_k": self.top_k is None or self.top_k >= -1,
            "min_p": self.min_p is None or 0 <= self.min_p <= 1,
            "repetition_penalty": 0 < self.repetition_penalty < math.inf,
            "seed": self.seed is None or 0 <= self.seed < 2**63,
        }
        for name in (name for name, holds in sound.items() if not holds):
            raise InvalidInputError(f"{name} is empty or out of range.")


@dataclass(frozen=True)
class TokenGenerationResult:
    """The tokens of one completion."""

    #: The stop token is included.
    token_ids: Sequence[int]
    finish_reason: str | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None

    def __post_init__(self) -> None:
        vars(self)["token_ids"] = _token_ids(self.token_ids, "token_ids")


class LanguageModel(Protocol):
    """A token family's language model in this process: the native backend."""

    def load(self) -> None:
        """Load the weights."""

    def generate(self, request: TokenGenerationRequest) -> Generator[int, None, str]:
        """Yield each token, the stop token too, and return "stop" or "length"."""

    def for_training(self) -> Any:
        """The model itself, for a training loop. Later speech uses the tuned weights."""

    def export(self, folder: Path) -> None:
        """Write the config, weights and tokenizer as the engines load them."""


@first_result_spec
def voicehub_language_model(
    checkpoint: str, device: str, optimization: TTSOptimizationConfig, revision: str | None
) -> LanguageModel | None:
    """The native backend of the token families. It loads nothing until it is told to."""
