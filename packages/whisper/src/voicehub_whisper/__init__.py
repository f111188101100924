"""Checks speech against its text, with Whisper in this process or at an endpoint."""

from collections.abc import Callable
from importlib.util import find_spec

from voicehub.options import language_code
from voicehub.plugin import Checker, hookimpl
from voicehub_whisper.checker import WhisperChecker

__all__ = ["WhisperChecker"]

#: The languages of `language_code` that Whisper's base model was not taught.
_UNKNOWN = ("eo", "yue")


@hookimpl
def voicehub_checkers() -> dict[str, Callable[..., Checker]]:
    return {"whisper": WhisperChecker}


@hookimpl
def voicehub_checker_fitness(language: str | None) -> dict[str, float]:
    # Without torch it can only say what to install, and in a strange language it can only guess.
    # Neither suits somebody who did not ask for it.
    is_known = language_code(language or "auto") not in (None, *_UNKNOWN)
    return {"whisper": 1 if is_known and find_spec("torch") and find_spec("transformers") else 0.9}
