"""Checks speech against its text, with Whisper in this process or at an endpoint."""

from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from voicehub.options import language_code
from voicehub.plugin import Checker, checkpoint_file, hookimpl
from voicehub_whisper.checker import DEFAULT_MODEL, WhisperChecker

__all__ = ["WhisperChecker"]

#: The languages of `language_code` that Whisper's base model was not taught.
_UNKNOWN = ("eo", "yue")


@hookimpl
def voicehub_checkers() -> dict[str, Callable[..., Checker]]:
    return {"whisper": WhisperChecker}


@hookimpl
def voicehub_checker_on_disk(name: str, model: str | None) -> bool | None:
    if name != "whisper" or not find_spec("transformers"):
        return None
    if Path(model := model or DEFAULT_MODEL).is_dir():
        return True
    files = ("model.safetensors", "model.safetensors.index.json", "pytorch_model.bin")
    return any(checkpoint_file(model, file, fetch=False) for file in files)


@hookimpl
def voicehub_checker_fitness(language: str | None) -> dict[str, float]:
    # Without torch it can only say what to install, and in a strange language it can only guess.
    # Neither suits somebody who did not ask for it.
    is_known = language_code(language or "auto") not in (None, *_UNKNOWN)
    return {"whisper": 1 if is_known and find_spec("torch") and find_spec("transformers") else 0.9}
