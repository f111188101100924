"""`voicehub.yaml`: named models and voices."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from voicehub._config.document import Document, Place, together
from voicehub._hints import listing, nearest
from voicehub._model.auto import AutoModelForTextToSpeech
from voicehub._model.model import TTSModel
from voicehub._schema.validate import canonical, merge
from voicehub.errors import InvalidInputError, VoiceHubError


class _Closed(BaseModel):
    model_config = ConfigDict(extra="forbid", protected_namespaces=())


class _Model(_Closed):
    checkpoint: str | None = None
    model_type: str | None = None
    device: str = "auto"
    codec: str | None = None
    backend: str | None = None
    endpoint: str | None = None
    transport: str | None = None
    model: str | None = None
    timeout: float | None = None
    max_response_bytes: int | None = None
    extra_body: dict[str, Any] | None = None
    api_key_env: str | None = None
    headers_env: dict[str, str] | None = None
    options: dict[str, Any] | None = None


class _Voice(_Closed):
    model: str | None = None
    options: dict[str, Any] | None = None


class _File(_Closed):
    version: Literal[1] = 1
    models: dict[str, _Model] | None = None
    voices: dict[str, _Voice] | None = None
    server: dict[str, Any] | None = None


_SECTIONS: dict[object, type[BaseModel]] = {"models": _Model, "voices": _Voice}


class ConfigFile:
    """A checked config file. A model's plugin and secrets are needed only to load that model."""

    def __init__(self, path: str | os.PathLike[str] = "voicehub.yaml") -> None:
        self.path = Path(path).expanduser()
        self._document = document = Document(self.path)
        try:
            file = _File.model_validate({} if document.data is None else document.data)
        except ValidationError as error:
            raise together([self._explain(problem) for problem in error.errors()]) from None
        self._models, self._voices = file.models or {}, file.voices or {}
        #: The gateway's settings, which the gateway checks.
        self.server: dict[str, Any] = file.server or {}
        if self._voices and not self._models:
            raise document.error(("voices",), "a voice needs a model. Name one under models.")
        for name, voice in self._voices.items():
            if name in self._models:
                raise document.error(("voices", name), "a model has this name too.")
            if voice.model is not None and voice.model not in self._models:
                hint = nearest(voice.model, self._models)
                raise document.error(
                    ("voices", name, "model"), f"no model is named {voice.model!r}.{hint}"
                )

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

    def _explain(self, problem: Mapping[str, Any]) -> InvalidInputError:
        place, kind = problem["loc"], problem["type"]
        message = f"{problem['msg']}."
        if kind == "extra_forbidden":
            known = (_SECTIONS[place[0]] if len(place) > 1 else _File).model_fields
            message = f"unknown key.{nearest(place[-1], known) or f' Known: {listing(known)}.'}"
            if place[-1] in ("api_key", "headers"):
                message = f"secrets are named, never stored. Use {place[-1]}_env."
        elif kind in ("model_type", "dict_type"):
            message = "this must be a mapping of keys to values."
        elif place == ("version",):
            message = "this release reads version 1 only."
        return self._document.error(place, message)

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
        with self._placed(place):
            model = AutoModelForTextToSpeech.from_pretrained(
                checkpoint,
                model_type=entry.pop("model_type", None),
                device=entry.pop("device"),
                codec_name_or_path=codec,
                llm_backend_config=entry,
            )
        model._options = self.options(name, model)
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
