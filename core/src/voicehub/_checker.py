"""The contract for checkers, which listen to a take and compare it with its text."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, Protocol

from voicehub._hints import listing, nearest
from voicehub._registry.hooks import call_hook
from voicehub.errors import InvalidInputError, OptionalDependencyError

if TYPE_CHECKING:
    from voicehub._adapter import Audio


@dataclass(frozen=True)
class Verdict:
    """Whether a take says its text."""

    ok: bool
    #: The words that the checker heard.
    heard: str = ""
    #: What is wrong, in words for an error message.
    reason: str = ""


class Checker(Protocol):
    def check(self, audio: Audio, text: str, language: str | None) -> Verdict:
        """May block, and is called from several threads. `language` is the call's option."""


def get_checker(name: str, **settings: Any) -> Checker:
    """A new checker of the kind that an installed plugin offers under this name."""
    offered = {k: make for found in call_hook("voicehub_checkers") for k, make in found.items()}
    if not offered:
        raise OptionalDependencyError("To check speech, install VoiceHub's whisper extra.")
    if name not in offered:
        raise InvalidInputError(
            f"Unknown checker {name!r}.{nearest(name, offered)} Installed: {listing(offered)}."
        )
    checker: Checker = offered[name](**settings)
    return checker


# A checker that is only named is shared, so that its model loads once.
_shared = cache(get_checker)


def as_checker(check: Checker | str | None) -> Checker | None:
    if isinstance(check, str):
        return _shared(check)
    if check is not None and not callable(getattr(check, "check", None)):
        raise InvalidInputError("check must be a checker or its name, such as 'whisper'.")
    return check
