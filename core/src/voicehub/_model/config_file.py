"""`voicehub.yaml`: named models and voices."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

from voicehub._config.backend import LLMBackendConfig
from voicehub._config.document import Document, together
from voicehub._config.file import read_entries
from voicehub._hints import listing, nearest
from voicehub._model.auto import AutoModelForTextToSpeech
from voicehub._model.model import TTSModel
from voicehub._schema.problems import Place
from voicehub._schema.validate import canonical, merge
from voicehub.errors import InvalidInputError, VoiceHubError


class ConfigFile:
    """A checked config file. A model's plugin and secrets are needed only to load that model."""

    def __init__(self, path: str | os.PathLike[str] = "voicehub.yaml") -> None:
        self.path = Path(path).expanduser()
        self._document = document = Document(self.path)
        file = read_entries(document)
        self._models, self._voices = file.models or {}, file.voices or {}
        #: The gateway's settings, which the gateway checks.
        self.server: dict[str, Any] = file.server or {}

    @property
    def models(self) -> tuple[str, ...]:
        """The models' names, if it has any. The first is the default."""
        return tuple(self._models)

    @property
    def voices(self) -> dict[str, str]:
        """Each voice's name, with that of its model."""
        return {name: voice.model or self.models[0] for name, voice in self._voices.items()}

    def error(self, place: Place, problem: str) -> InvalidInputError:
        """An error that names the line of this key, given as its path: `("server", "port")`."""
        return self._document.error(place, problem)

    def load(self, name: str | None = None, **overrides: Any) -> TTSModel:
        """The model or voice of this name; by default, the first model.

        `overrides` replace keys of the model's entry. `api_key` serves if the entry names none.
        """
        if not self._models:
            raise InvalidInputError(f"{self.path} names no model.")
        name = name or self.models[0]
        model_name = self.voices.get(name, name)
        if model_name not in self._models:
            names = [*self._models, *self._voices]
            raise InvalidInputError(
                f"{self.path} names no model or voice {name!r}.{nearest(name, names)} "
                f"It has: {listing(names)}."
            )
        place: Place = ("models", model_name)
        entry = self._models[model_name].model_dump(exclude_none=True)
        entry |= {key: value for key, value in overrides.items() if value is not None}
        entry.pop("options", None)
        if variable := entry.pop("api_key_env", None):
            entry["api_key"] = self._secret(variable, (*place, "api_key_env"))
        elif "endpoint" not in entry:
            entry.pop("api_key", None)
        if variables := entry.pop("headers_env", None):
            entry["headers"] = {
                h: self._secret(v, (*place, "headers_env", h)) for h, v in variables.items()
            }
        checkpoint, codec = (
            self._document.local(entry.pop(key, "")) for key in ("checkpoint", "codec")
        )
        engine = {f.name: entry.pop(f.name, None) for f in fields(LLMBackendConfig)}
        with self._placed(place):
            model = AutoModelForTextToSpeech.from_pretrained(
                checkpoint, codec_name_or_path=codec, llm_backend_config=engine, **entry
            )
        model.options, model._config_path = self.options(name, model), self.path
        return model

    def options(self, name: str, model: TTSModel) -> dict[str, Any]:
        """The options of the model or voice of this name, checked for calls to `model`."""
        model_name = self.voices.get(name, name)
        place: Place = ("models", model_name)
        layers = {(*place, "options"): self._models[model_name].options or {}}
        if name in self._voices:
            layers["voices", name, "options"] = self._voices[name].options or {}
        with self._placed(place):
            schema = model.support.schema
        problems = []
        for where, options in layers.items():
            for option, value in options.items():
                try:
                    with self._placed((*where, option)):
                        model._bound().validator.validate(canonical({option: value}))
                except VoiceHubError as error:
                    problems.append(error)
            with self._placed(where):
                layers[where] = self._document.options(options, schema)
        if problems:
            raise together(problems)
        return merge(layers.values())

    @contextmanager
    def _placed(self, place: Place) -> Iterator[None]:
        try:
            yield
        except VoiceHubError as error:
            raise type(error)(f"{self._document.describe(place)}: {error}") from None

    def _secret(self, variable: str, place: Place) -> str:
        if value := os.environ.get(variable):
            return value
        if re.fullmatch(r"[A-Z_][A-Z0-9_]*", variable):
            raise self._document.error(place, f"the environment variable {variable} is not set.")
        # It may be the key itself, pasted in by mistake.
        raise self._document.error(place, "this must name an environment variable that is set.")
