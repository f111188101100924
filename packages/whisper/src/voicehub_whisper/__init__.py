"""Checks speech against its text, with Whisper in this process or at an endpoint."""

from collections.abc import Callable
from importlib.util import find_spec

from voicehub.plugin import Checker, hookimpl
from voicehub_whisper.checker import WhisperChecker

__all__ = ["WhisperChecker"]


@hookimpl
def voicehub_checkers() -> dict[str, Callable[..., Checker]]:
    return {"whisper": WhisperChecker}


@hookimpl
def voicehub_checker_fitness() -> dict[str, float]:
    # Without torch it can only say what to install, which suits nobody who did not ask for it.
    return {"whisper": 1 if find_spec("torch") and find_spec("transformers") else 0.9}
