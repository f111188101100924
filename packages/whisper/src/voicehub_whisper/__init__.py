"""Checks speech against its text, with Whisper in this process or at an endpoint."""

from collections.abc import Callable

from voicehub.plugin import Checker, hookimpl
from voicehub_whisper.checker import WhisperChecker

__all__ = ["WhisperChecker"]


@hookimpl
def voicehub_checkers() -> dict[str, Callable[..., Checker]]:
    return {"whisper": WhisperChecker}


@hookimpl
def voicehub_checker_fitness() -> dict[str, float]:
    return {"whisper": 1}
