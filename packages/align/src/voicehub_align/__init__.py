"""Times each word of any speech, and checks it word by word, with a CTC model."""

from collections.abc import Callable

from voicehub.plugin import Aligner, Checker, hookimpl
from voicehub_align.checker import AlignChecker
from voicehub_align.checkpoints import checkpoints, code_of
from voicehub_align.language import is_english, may_be_english

__all__ = ["AlignChecker"]


@hookimpl
def voicehub_checkers() -> dict[str, Callable[..., Checker]]:
    return {"align": AlignChecker}


@hookimpl
def voicehub_checker_fitness(text: str, language: str | None) -> dict[str, float]:
    if code := code_of(language):
        return {"align": 2 if code in checkpoints() else 0}
    if is_english(text):
        return {"align": 2}
    # In doubt, a checker that detects the language is better.
    return {"align": 0.5 if may_be_english(text) else 0}


@hookimpl
def voicehub_checker_on_disk(name: str, model: str | None, language: str | None) -> bool | None:
    return AlignChecker(model, language=language).is_on_disk() if name == "align" else None


@hookimpl
def voicehub_aligner(language: str | None) -> Aligner | None:
    return AlignChecker() if (code_of(language) or "en") in checkpoints() else None
