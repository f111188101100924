"""A stored voice, and the options with which a model clones it."""

from __future__ import annotations

import os
import re
import time
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import voicehub
from voicehub import InvalidInputError, LLMBackendCompatibilityError, internal, plugin
from voicehub.internal import canonical

_CLIP_LIMITS = plugin.ClipLimits(min_seconds=1, max_seconds=30, urls=False)
_MOST_CHARACTERS = {"name": 64, "consent": 1000, "reference_text": 2000, "description": 1000}
#: With this option, a model that needs a transcript clones the timbre alone.
_TIMBRE_ONLY = "x_vector_only_mode"
#: Each of these would take the place of a stored voice's clip, or of its words.
_RIVALS = ("voice", "reference_audio", "references", "speaker_embedding", "reference_text")


@dataclass(frozen=True)
class StoredVoice:
    """A recording with a name, which any model that clones can speak with.

    Attributes:
        name: What callers give as `voice`, in any case.
        consent: The record of the speaker's permission.
        transcript: The exact words of the clip, if they were given.
        description: A note for people.
        created_at: In seconds since 1970.
        clip: Returns the recording, as mono 16-bit WAV.
    """

    name: str
    consent: str
    transcript: str | None
    description: str | None
    created_at: int
    clip: Callable[[], bytes] = field(compare=False, repr=False)

    @classmethod
    def checked(
        cls,
        name: str,
        reference_audio: str | bytes | os.PathLike[str],
        *,
        consent: str,
        reference_text: str | None = None,
        description: str | None = None,
    ) -> StoredVoice:
        """A new voice, from the arguments of `TTSModel.upload_voice`.

        Raises:
            VoiceHubError: One is unusable. The error's `option` names it.
        """
        name = _checked_name(_line(name, "name"))
        if not (consent := _line(consent, "consent")):
            raise refusal("consent", "consent must name your record of the speaker's permission.")
        transcript = _line(reference_text or "", "reference_text") or None
        description = _line(description or "", "description") or None
        try:
            wav = plugin.read_clip(reference_audio, _CLIP_LIMITS, "a stored voice").wav or b""
        except (InvalidInputError, LLMBackendCompatibilityError) as error:
            error.option = "reference_audio"
            raise
        return cls(name, consent, transcript, description, int(time.time()), lambda: wav)

    def options(self, model: voicehub.TTSModel) -> dict[str, Any]:
        """The options with which `model` speaks in this voice.

        Raises:
            LLMBackendCompatibilityError: The model cannot clone it.
        """
        try:
            options = _cloning(model, self.transcript)
        except LLMBackendCompatibilityError as reason:
            error = LLMBackendCompatibilityError(f"The voice {self.name} is a recording. {reason}")
            error.option = "voice"
            raise error from reason
        return options | {"reference_audio": self.clip()}

    @staticmethod
    def check_beside(options: Mapping[str, Any]) -> None:
        """Check the other options of a call that names a recorded voice.

        Raises:
            InvalidInputError: One gives another voice, a clip or a transcript.
        """
        given = canonical({name: value for name, value in options.items() if value != ""})
        if rival := next((name for name in _RIVALS if name in given), None):
            problem = "The named recording has its own clip and transcript."
            raise refusal(rival, f"{problem} Leave out its name, or {rival}.")


def clones(model: voicehub.TTSModel, *, transcript: bool = True) -> bool:
    """Whether `model` can speak with a stored voice that has a transcript, or that has none."""
    try:
        _cloning(model, "any words" if transcript else None)
    except LLMBackendCompatibilityError:
        return False
    return True


def _cloning(model: voicehub.TTSModel, transcript: str | None) -> dict[str, Any]:
    """The options that must go with a clip, found by asking the adapter.

    A schema cannot tell: one family's checkpoints differ in whether they take a clip or its words.
    """
    accepted = model.support.schema["properties"]
    if "reference_audio" not in accepted:
        raise LLMBackendCompatibilityError(f"{model.support.label} cannot clone one.")
    ways: list[dict[str, Any]] = [{}]
    if transcript and "reference_text" in accepted:
        ways.insert(0, {"reference_text": transcript})
    if not transcript and _TIMBRE_ONLY in accepted:
        ways.append({_TIMBRE_ONLY: True})
    refusals = []
    for way in ways:
        try:
            internal.check_options(model, {"reference_audio": b"", **way})
        except LLMBackendCompatibilityError as reason:
            refusals.append(reason)
        else:
            return way
    raise refusals[0]


def _line(text: str, option: str) -> str:
    """The text on one line, as a model takes a transcript."""
    most = _MOST_CHARACTERS[option]
    if len(text := " ".join(text.split(maxsplit=most))) > most:
        raise refusal(option, f"{option} is longer than the limit of {most} characters.")
    if any(unicodedata.category(char) in ("Cc", "Cs") for char in text):
        raise refusal(option, f"{option} holds characters that are not text. Save it as UTF-8.")
    return text


def _checked_name(name: str) -> str:
    # Python's \w leaves out the marks that Indic scripts and Thai are written with.
    letters = "".join("a" if unicodedata.category(char)[0] == "M" else char for char in name)
    if not re.fullmatch(r"[^\W_][\w .'-]*", letters) or ".." in name or name.lower() == "default":
        raise refusal(
            "name",
            "name must start with a letter or digit, hold only those, spaces and _ - ' or single "
            "dots, and not be 'default'.",
        )
    return unicodedata.normalize("NFC", name)


def refusal(option: str, message: str) -> InvalidInputError:
    """An error that names the argument at fault."""
    error = InvalidInputError(message)
    error.option = option
    return error
