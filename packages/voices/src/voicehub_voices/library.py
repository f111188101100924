"""What a voice's name means: a voice of the config, else a stored one, else the engine's."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from typing import TYPE_CHECKING, Self

import voicehub
from voicehub import InvalidInputError, LLMBackendCompatibilityError
from voicehub.internal import Inputs, merge
from voicehub_voices.choice import ModelChoice
from voicehub_voices.store import VoiceStore, name_key
from voicehub_voices.stored import StoredVoice, clones
from voicehub_voices.voice import Voice

if TYPE_CHECKING:
    from voicehub import ConfigFile, TTSModel


@dataclass(frozen=True)
class ConfigVoice:
    """A voice of the config file: its name, and that of the one model that it belongs to."""

    name: str
    model: str


class VoiceLibrary:
    """Voices by name. Each model is loaded once, when it is first needed, and `close` closes all.

    Args:
        config: The config file or its path. By default the one of `choice`, if it has one.
        folder: That of the stored voices. By default the config's `server.voices_dir`.
        choice: The model that speaks, where the voice's name leaves that open.
        any_case: Whether the config's names match in any case, as stored ones always do.
        reserved: Names that a stored voice cannot have, besides the config's models and voices.

    Attributes:
        store: The stored voices. None if no folder is named.
    """

    def __init__(
        self,
        config: ConfigFile | str | os.PathLike[str] | None = None,
        folder: str | os.PathLike[str] | None = None,
        *,
        choice: ModelChoice | None = None,
        any_case: bool = False,
        reserved: Iterable[str] = (),
    ) -> None:
        self.choice = choice or ModelChoice()
        config = config or self.choice.config
        if isinstance(config, str | os.PathLike):
            config = voicehub.ConfigFile(config)
        self.config = config
        self.store = _store(config, folder)
        #: Where a name is sought, in this order. Only the first is `store`.
        self._stores = [self.store] if self.store else []
        self._model_names, voices = (config.models, config.voices) if config else ((), {})
        self._reserved = set(map(name_key, (*self._model_names, *voices, *reserved)))
        self._key: Callable[[str], str] = str.casefold if any_case else str
        self._configured = {self._key(name): ConfigVoice(name, voices[name]) for name in voices}
        #: By the config's name for each; under None, the one that it does not name.
        self._models: dict[str | None, TTSModel] = {}

    def voice(self, name: str | None = None) -> Voice:
        """The voice of this name, as `voicehub say --voice` has it; by default, the model's own.

        Raises:
            LLMBackendCompatibilityError: It is a stored voice, and no model on offer can clone it.
        """
        choice, found = self.choice, self.find(name) if name else None
        if isinstance(found, ConfigVoice) and choice.name in (None, found.name, found.model):
            return self._chosen(replace(choice, name=found.name))
        chosen = self._chosen(choice)
        if isinstance(found, StoredVoice):
            is_named = choice.name or choice.model_type or choice.endpoint
            return cloned(found, chain([chosen], () if is_named else self._each_model(choice)))
        return chosen if name is None else chosen.with_options({"voice": name})

    def beside(self, main: Voice, name: str) -> Voice:
        """Another voice in the same text. It may be on another of the config's models.

        A stored voice is tried on the model of `main` first. An engine's takes its other options.
        """
        as_configured = ModelChoice(api_key_env=self.choice.api_key_env)
        if isinstance(found := self.find(name), ConfigVoice):
            return self._chosen(replace(as_configured, name=found.name))
        if found:
            return cloned(found, chain([Voice(main.model)], self._each_model(as_configured)))
        return Voice(main.model, merge([main.options, {"voice": name}]))

    def find(self, name: str) -> ConfigVoice | StoredVoice | None:
        """What has this name, or None if it is left to the engine. No model is loaded."""
        if voice := self._configured.get(self._key(name)):
            return voice
        found = (store.find(name) for store in self._stores if not self.is_reserved(name))
        return next(filter(None, found), None)

    def stored(self, *models: TTSModel) -> list[StoredVoice]:
        """The stored voices; with `models`, only those that one of them can clone."""

        @cache
        def usable(transcript: bool) -> bool:
            return not models or any(clones(model, transcript=transcript) for model in models)

        first: dict[str, StoredVoice] = {}
        for voice in chain(*self._stores):
            first.setdefault(name_key(voice.name), voice)
        voices = (voice for voice in first.values() if not self.is_reserved(voice.name))
        return [voice for voice in voices if usable(bool(voice.transcript))]

    def owned_by(self, owner: str, lenders: Iterable[str] = ()) -> Self:
        """The library of a gateway's named key, whose `store` is the folder `keys/OWNER`.

        It finds its own voices first, then those of this library, and then those of `lenders`.
        With a folder each, two owners' names never clash.
        """
        library = copy(self)
        if self.store:
            own, *lent = (VoiceStore(self.store.folder / "keys" / k) for k in (owner, *lenders))
            library.store, library._stores = own, [own, self.store, *lent]
        return library

    def is_borrowed(self, name: str) -> bool:
        """Whether the name is that of a stored voice which is not in its own `store`."""
        return (
            next((store for store in self._stores if name in store), self.store) is not self.store
        )

    def is_reserved(self, name: str) -> bool:
        """Whether the name is the config's or in `reserved`, so that no stored voice has it."""
        return name_key(name) in self._reserved

    @property
    def inputs(self) -> Inputs:
        """The config file and the stored voices, which no output may replace."""
        return Inputs(self.config and self.config.path, self.store and self.store.files())

    def _chosen(self, choice: ModelChoice) -> Voice:
        """The first choice of a model settles its settings. The config's voices then share it."""
        config = self.config
        entry = config and choice.entry_in(config)
        name = config.voices.get(entry, entry) if config and entry else None
        if name not in self._models:
            self._models[name] = replace(choice, name=name or choice.name).load(config)
        model = self._models[name]
        return Voice(model, config.options(entry, model) if config and entry else {})

    def _each_model(self, choice: ModelChoice) -> Iterator[Voice]:
        return (self._chosen(replace(choice, name=name)) for name in self._model_names)

    def close(self) -> None:
        """Close the connections of each model that it loaded."""
        for model in self._models.values():
            model.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def cloned(stored: StoredVoice, voices: Iterable[Voice]) -> Voice:
    """The first of `voices` whose model can clone this recording, with it in place of its speaker.

    Raises:
        LLMBackendCompatibilityError: None can. This is the first one's reason.
    """
    refusals = []
    for voice in voices:
        try:
            options = merge([voice.options, stored.options(voice.model)])
            return Voice(voice.model, options, stored=stored)
        except LLMBackendCompatibilityError as refusal:
            refusals.append(refusal)
    raise refusals[0]


def _store(config: ConfigFile | None, folder: str | os.PathLike[str] | None) -> VoiceStore | None:
    if folder == "":
        raise InvalidInputError("--voices-dir needs the name of a folder.")
    if folder is None and config and (folder := config.server.get("voices_dir")) is not None:
        if not isinstance(folder, str) or not folder or "://" in folder:
            raise config.error(("server", "voices_dir"), "this must name a local folder.")
        folder = config.path.parent / os.path.expanduser(folder)  # noqa: PTH111 - never raises
    return None if folder is None else VoiceStore(folder)
