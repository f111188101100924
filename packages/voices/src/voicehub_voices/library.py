"""What a voice's name means, for every command and for the gateway."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from voicehub import InvalidInputError, LLMBackendCompatibilityError
from voicehub_voices.store import VoiceStore, name_key
from voicehub_voices.stored import StoredVoice, clones

if TYPE_CHECKING:
    from voicehub import ConfigFile, TTSModel


@dataclass(frozen=True)
class ConfigVoice:
    """A voice of the config file: its name, and that of the one model that it belongs to."""

    name: str
    model: str


class NamedVoices:
    """The config file's voices, and behind them the stored ones. Any other name is an engine's.

    Args:
        config: The config file, if there is one.
        folder: Replaces the config's `server.voices_dir`, which is relative to that file.
        any_case: Whether the config's names match in any case, as stored ones always do.
        reserved: Names that a stored voice cannot have, besides the config's models and voices.

    Attributes:
        store: The stored voices. None if no folder is named.
    """

    def __init__(
        self,
        config: ConfigFile | None,
        folder: str | os.PathLike[str] | None = None,
        *,
        any_case: bool = False,
        reserved: Iterable[str] = (),
    ) -> None:
        own = (*config.models, *config.voices) if config else ()
        self._reserved = set(map(name_key, (*own, *reserved)))
        self._key: Callable[[str], str] = str.casefold if any_case else str
        voices = config.voices if config else {}
        self._configured = {self._key(name): ConfigVoice(name, voices[name]) for name in voices}
        if folder == "":
            raise InvalidInputError("--voices-dir needs the name of a folder.")
        if folder is None and config and (folder := config.server.get("voices_dir")) is not None:
            if not isinstance(folder, str) or not folder or "://" in folder:
                raise config.error(("server", "voices_dir"), "this must name a local folder.")
            folder = config.path.parent / os.path.expanduser(folder)  # noqa: PTH111 - never raises
        self.store = None if folder is None else VoiceStore(folder)

    def find(self, name: str) -> ConfigVoice | StoredVoice | None:
        """The voice of this name, or None if the name is left to the engine."""
        if voice := self._configured.get(self._key(name)):
            return voice
        return self.store.find(name) if self.store and not self.is_reserved(name) else None

    def stored(self, *models: TTSModel) -> list[StoredVoice]:
        """The stored voices; with `models`, only those that one of them can clone."""

        @cache
        def usable(transcript: bool) -> bool:
            return not models or any(clones(model, transcript=transcript) for model in models)

        voices = (voice for voice in self.store or () if not self.is_reserved(voice.name))
        return [voice for voice in voices if usable(bool(voice.transcript))]

    def is_reserved(self, name: str) -> bool:
        """Whether the name is the config's or in `reserved`, so that no stored voice has it."""
        return name_key(name) in self._reserved


def first_to_clone(
    voice: StoredVoice, models: Iterable[TTSModel]
) -> tuple[TTSModel, dict[str, Any]]:
    """The first of `models` that can speak in this voice, and its options for that.

    Raises:
        LLMBackendCompatibilityError: None can. This is the first one's reason.
    """
    refusals = []
    for model in models:
        try:
            return model, voice.options(model)
        except LLMBackendCompatibilityError as refusal:
            refusals.append(refusal)
    raise refusals[0]
