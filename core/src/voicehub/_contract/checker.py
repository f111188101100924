"""The contracts for checkers and aligners, which listen to a take and compare it with its text."""

import os
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Protocol

from voicehub._hints import listing, nearest
from voicehub._plugins.hooks import call_hook, first_result_spec, hookspec, plugin_manager
from voicehub._types import Audio, Verdict, Word
from voicehub.errors import InvalidInputError, OptionalDependencyError


class Checker(Protocol):
    """Listens to a take."""

    def check(self, audio: Audio, text: str, language: str | None) -> Verdict:
        """May block, and is called from several threads.

        `language` is the call's option, or else the code of the voice's language.
        """


class Aligner(Protocol):
    """Times the words of a family that cannot. A checker that is one is preferred."""

    def align(self, audio: Audio, text: str, language: str | None) -> Sequence[Word]:
        """The words of `text`, in order. It is called as `Checker.check` is."""


@first_result_spec
def voicehub_aligner(language: str | None) -> Aligner | None:
    """An aligner for the language of this code, which is None if unknown. It must load nothing."""


def get_aligner(language: str | None) -> Aligner | None:
    """An installed aligner for the language of this code, if there is one."""
    aligner: Aligner | None = plugin_manager().hook.voicehub_aligner(language=language)
    return aligner


@hookspec
def voicehub_checkers() -> Mapping[str, Callable[..., Checker]] | None:
    """Checkers by name, each as a function of its settings."""


@hookspec
def voicehub_checker_fitness(text: str, language: str | None) -> Mapping[str, float] | None:
    """How well each of a plugin's checkers suits a text: 0 is not at all, and 1 is ordinary."""


#: The verdict on a take to which nothing listened.
UNHEARD = Verdict(True)


@dataclass(kw_only=True, eq=False)
class AutoChecker:
    """Hands each take to the installed checker that suits it best.

    An `optional` one, which nobody asked for, leaves a take unheard unless a checker surely suits.
    """

    language: str | None = None
    optional: bool = field(default=False, repr=False)
    concurrency = 1

    def check(self, audio: Audio, text: str, language: str | None) -> Verdict:
        language = self.language if language in (None, "auto") else language
        answers = call_hook(voicehub_checker_fitness, text=text, language=language)
        fitness, name = max(((v, k) for a in answers for k, v in a.items()), default=(0, ""))
        if self.optional and fitness < 1:
            return UNHEARD
        if fitness <= 0:
            problem = f"No installed checker knows {language or 'this language'}."
            raise OptionalDependencyError(f"{problem} Install VoiceHub's whisper extra.")
        return _shared(name).check(audio, text, language)


def get_checker(name: str, **settings: Any) -> Checker:
    """A new checker of the kind that an installed plugin offers under this name.

    `auto` chooses one for each take. `NAME:MODEL` is short for the setting `model`.
    """
    name, _, model = name.partition(":")
    offered = {k: make for found in call_hook(voicehub_checkers) for k, make in found.items()}
    if not offered:
        raise OptionalDependencyError("To check speech, install VoiceHub's align or whisper extra.")
    offered["auto"] = AutoChecker
    if name not in offered:
        raise InvalidInputError(
            f"Unknown checker {name!r}.{nearest(name, offered)} Installed: {listing(offered)}."
        )
    checker: Checker = offered[name](**{"model": model} if model else {}, **settings)
    return checker


_cached, _loading = cache(get_checker), threading.Lock()


def _shared(name: str) -> Checker:
    """A checker that is only named is shared, so that its model loads once."""
    with _loading:
        return _cached(name)


def as_checker(check: Checker | str | bool | None, *, by_default: bool = False) -> Checker | None:
    """`check` is a checker, its name, True for `auto`, False for none, or the default."""
    if check is None and by_default:
        is_off = os.environ.get("VOICEHUB_CHECK", "").lower() in ("off", "false", "no", "0")
        wanted = not is_off and plugin_manager().hook.voicehub_checker_fitness.get_hookimpls()
        return AutoChecker(optional=True) if wanted else None
    if check is None or check is False or check == "off":
        return None
    if isinstance(check, str | bool):
        return _shared("auto" if check is True else str(check))
    if not callable(getattr(check, "check", None)):
        raise InvalidInputError("check must be a checker, its name such as 'auto', or False.")
    return check
