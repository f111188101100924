"""The voices that a text may name, each with its model, which is loaded when first needed."""

from __future__ import annotations

import argparse
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from itertools import chain
from typing import TYPE_CHECKING

from voicehub.options import merge
from voicehub_cli import read_config, read_options, select_model
from voicehub_narrate.jobs.voice import Voice
from voicehub_voices import VoiceLibrary
from voicehub_voices.internal import ConfigVoice, first_to_clone

if TYPE_CHECKING:
    from voicehub import TTSModel


class Voices(Mapping[str, Voice]):
    """Config and stored voices by name. `default` is the flags'; `stack` closes the models."""

    def __init__(self, arguments: argparse.Namespace, stack: ExitStack) -> None:
        self._stack = stack
        self._config = config = read_config(arguments)
        self._named = VoiceLibrary(config, arguments.voices_dir)
        narrator = self._named.find(arguments.model or arguments.voice or "")
        model = stack.enter_context(select_model(arguments, config))
        schema = model.support.schema
        known = {"speed": {"type": "number"}, **schema["properties"]}
        self.default = Voice(model, read_options(arguments, {**schema, "properties": known}))
        self._flags = argparse.Namespace(**vars(arguments) | {"voice": None})
        self._model_names = config.models if config else ()
        self._models: dict[str, TTSModel] = {}
        #: The config's model that flags such as --endpoint are about.
        self._flagged: str | None = arguments.model
        if isinstance(narrator, ConfigVoice) and arguments.model in (None, narrator.name):
            self._flagged = narrator.model
            return  # the narrator's model has that voice's options, so no other voice can share it
        if self._model_names and not (arguments.model or arguments.model_type):
            self._flagged = self._model_names[0]
        if self._flagged in self._model_names:
            self._models[self._flagged] = model

    def __getitem__(self, name: str) -> Voice:
        if (voice := self._named.find(name)) is None:
            raise KeyError(name)
        if isinstance(voice, ConfigVoice):
            assert self._config is not None
            model = self._model(voice.model)
            options = self._config.options(name, model)
        else:
            flagged = self._flagged in self._model_names
            own = self._model(self._flagged) if self._flagged and flagged else self.default.model
            model, options = first_to_clone(
                voice, chain([own], map(self._model, self._model_names))
            )
        # These flags apply to every voice. The others describe only the narrator.
        shared = {
            "speed",
            "unreadable",
            *({"seed", "language", "spoken_forms"} & model.support.schema["properties"].keys()),
        }
        flags = {key: value for key, value in self.default.options.items() if key in shared}
        return Voice(model, merge([flags, options]))

    def _model(self, name: str) -> TTSModel:
        assert self._config is not None
        if name not in self._models:
            if name == self._flagged:
                model = select_model(self._flags, self._config, name)
            else:
                key = os.environ.get("VOICEHUB_API_KEY", "").strip() or None
                model = self._config.load(name, api_key=key)
            self._models[name] = self._stack.enter_context(model)
        return self._models[name]

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self._named.find(name) is not None

    def __iter__(self) -> Iterator[str]:
        """Only the config's. `NAME:` opens a line of theirs, and an upload must not change that."""
        return iter(self._config.voices if self._config else ())

    def __len__(self) -> int:
        return len(self._config.voices) if self._config else 0
