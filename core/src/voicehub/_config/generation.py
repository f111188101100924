"""Reusable sets of options, and in-process optimization settings."""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

from voicehub.errors import InvalidInputError

_DTYPES = ("auto", "float32", "bfloat16", "float16")


class TTSGenerationConfig(SimpleNamespace):
    """Options as attributes: any that `generate` takes. `None` means unset."""

    output_file: Any = None
    seed: int | None = None
    speed: float | None = None
    temperature: float | None = None
    top_p: float | None = None
    max_new_tokens: int | None = None

    def to_dict(self) -> dict[str, Any]:
        """The options that are set."""
        return {name: value for name, value in vars(self).items() if value is not None}


@dataclass(frozen=True, kw_only=True)
class TTSOptimizationConfig:
    """How a native backend runs a language model. An engine has its own flags for these."""

    #: "float32", "bfloat16" or "float16". It is the model's setting of that name.
    dtype: Any = None
    #: As transformers names it, such as "sdpa" or "eager".
    attn_implementation: str | None = None
    compile: bool = False

    def __post_init__(self) -> None:
        if str(self.dtype or "auto").removeprefix("torch.") not in _DTYPES:
            raise InvalidInputError(f"dtype must be one of {', '.join(_DTYPES)}, not {self.dtype}.")
        if not isinstance(self.compile, bool):
            raise InvalidInputError("compile must be True or False.")
