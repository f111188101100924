"""The config file's voices, each loaded when a text first names it."""

from __future__ import annotations

import argparse
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING

from voicehub.options import merge
from voicehub_cli import read_config, read_options, select_model
from voicehub_narrate.job.voice import Voice

if TYPE_CHECKING:
    from voicehub import TTSModel


class Voices(Mapping[str, Voice]):
    """`default` is the voice that the flags describe. `stack` closes the models."""

    def __init__(self, arguments: argparse.Namespace, stack: ExitStack) -> None:
        self._arguments, self._stack = arguments, stack
        self._config = config = read_config(arguments)
        self._model_of = config.voices if config else {}
        chosen = arguments.model or (arguments.voice if arguments.voice in self._model_of else "")
        model = stack.enter_context(select_model(arguments, config))
        schema = model.support.schema
        known = {"speed": {"type": "number"}, **schema["properties"]}
        self.default = Voice(model, read_options(arguments, {**schema, "properties": known}))
        self._models: dict[str, TTSModel] = {}
        #: The config's model that flags such as --endpoint are about.
        self._flagged = self._model_of.get(chosen, chosen)
        if config and config.models and not (chosen or arguments.model_type):
            self._flagged = config.models[0]
        if config and self._flagged in config.models and chosen not in self._model_of:
            self._models[self._flagged] = model

    def __getitem__(self, name: str) -> Voice:
        model_name, config = self._model_of[name], self._config
        assert config is not None
        if model_name not in self._models:
            if model_name == self._flagged:
                model = select_model(self._arguments, config, model_name)
            else:
                key = os.environ.get("VOICEHUB_API_KEY", "").strip() or None
                model = config.load(model_name, api_key=key)
            self._models[model_name] = self._stack.enter_context(model)
        model = self._models[model_name]
        # The flags that are about the whole text, and not about its narrator.
        shared = {"speed", *({"seed", "language"} & model.support.schema["properties"].keys())}
        flags = {key: value for key, value in self.default.options.items() if key in shared}
        return Voice(model, merge([flags, config.options(name, model)]))

    def __contains__(self, name: object) -> bool:
        return name in self._model_of

    def __iter__(self) -> Iterator[str]:
        return iter(self._model_of)

    def __len__(self) -> int:
        return len(self._model_of)
