"""The config file's `server:` section. Flags and keywords replace its values."""

import os
import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, create_model

from voicehub import ConfigFile, InvalidInputError
from voicehub.plugin import call_hook, hookspec, model_problems, suggest
from voicehub_voices import VoiceLibrary

Seconds = Annotated[float, Field(gt=0, le=86400)]
Domain = Annotated[str, Field(pattern=r"^(\*\.)?[A-Za-z0-9][A-Za-z0-9.-]*(:[0-9]+)?$")]
Host = Annotated[str, Field(pattern=r"^(\*\.)?[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*$")]
Origin = Annotated[str, Field(pattern=r"^[a-z][a-z+-]*://([a-z0-9.-]+|\[[0-9a-f:]+\])(:[0-9]+)?$")]
Variable = Annotated[str, Field(pattern=r"^[A-Z_][A-Z0-9_]*$")]
File = Path | Annotated[str, Field(min_length=1)]
#: It names a folder, and goes into the log as it is.
KeyName = Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9_-]{0,63}$")]
_REDIS = r"^rediss?://([\w.-]+@)?([\w.-]+|\[[0-9a-fA-F:]+\])(:[0-9]{1,5})?(/[0-9]*)?$"
_Place = tuple[str | int, ...]
_SECRETS = ("key", "keys", "secret", "api_key", "api_keys")
_VARIABLE = "this must be the name of an environment variable, in capitals."
_PATTERNS = {
    "keys_env": _VARIABLE,
    "limits_password_env": _VARIABLE,
    "limits_store": "write redis://HOST:PORT, and name any password in limits_password_env.",
    "allow_origins": "name each site in lower case and with no path, as https://app.example.org.",
    "allowed_hosts": "write a name alone, with no port, as tts.example.org or *.example.org.",
    "reference_domains": "write a domain alone, as cdn.example.org or *.example.org.",
}


def _seconds(duration: object) -> object:
    if not isinstance(duration, str):
        return duration
    if not (found := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([smh])", duration)):
        raise ValueError("write seconds, or a number with s, m or h, as 5m")
    return float(found[1]) * 60 ** "smh".index(found[2])


class Limits(BaseModel):
    """One model's concurrency and queue size. None means the gateway-wide setting."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)

    concurrency: Annotated[int, Field(ge=1)] | None = None
    queue: Annotated[int, Field(ge=0)] | None = None


class Rules(Limits):
    """One model's entry under `models`."""

    fallback: str | None = None
    first_audio_seconds: Seconds | None = None
    ignore_options: list[str] = []
    check: str | bool | None = None
    keep_alive: Annotated[float, Field(ge=0, le=1e9), BeforeValidator(_seconds)] | None = None


class NamedKey(BaseModel):
    """One entry under `keys`. None means no limit."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)

    env: Variable | None = None
    file: File | None = None
    scopes: list[Literal["speak", "voices", "metrics"]] = ["speak", "voices"]
    models: Annotated[list[str], Field(min_length=1)] | None = None
    concurrency: Annotated[int, Field(ge=1)] | None = None
    chars_per_day: Annotated[int, Field(ge=1)] | None = None
    share_voices_with: list[str] = []


class Cache(BaseModel):
    """The entry `cache`."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)

    dir: File
    max_mb: Annotated[int, Field(ge=1)] = 500


class Settings(Limits):
    """The gateway's own keys. A change to a frozen one needs a restart."""

    host: str = Field("127.0.0.1", frozen=True)
    port: int = Field(8000, ge=0, le=65535, frozen=True)
    keys_env: Variable | None = None
    keys_file: File | None = None
    keys: dict[KeyName, NamedKey] = {}
    keyless: str | None = None
    limits_store: Annotated[str, Field(pattern=_REDIS)] | None = Field(None, frozen=True)
    limits_password_env: Variable | None = Field(None, frozen=True)
    allow_origins: list[Origin] = []
    allowed_hosts: list[Host] = []
    reference_domains: list[Domain] = []
    unknown_models: str | None = None
    max_connections: Annotated[int, Field(ge=1)] = 4096
    max_body_bytes: Annotated[int, Field(ge=1)] = 16 * 2**20
    max_text_chars: Annotated[int, Field(ge=1)] = 20_000
    text_format: Literal["plain", "tagged", "markdown", "ssml"] = "markdown"
    voices_dir: File | None = None
    max_voices: Annotated[int, Field(ge=0)] = 1000
    cache: Cache | None = None
    queue_seconds: Seconds = 60
    idle_seconds: Seconds = 60
    drain_seconds: Seconds = 25
    models: dict[str, Rules] = {}

    def rules_of(self, name: str, config: ConfigFile | None) -> Rules:
        """The entry of a served model. One that is served as a voice has that of its model."""
        return self.models.get(config.voices.get(name, name) if config else name, Rules())


@hookspec
def voicehub_settings() -> type[BaseModel] | None:
    """Return a pydantic model whose fields join the `server:` section and `Gateway.settings`.

    Make a field frozen if a change to it needs a restart.
    """


def settings_type() -> type[Settings]:
    """The whole section: the gateway's keys, and its plugins'."""
    return _joined(Settings, *call_hook(voicehub_settings))


@cache
def _joined(*models: type[Settings]) -> type[Settings]:
    return create_model("Settings", __base__=models)


def read_settings(config: ConfigFile | None, overrides: Mapping[str, Any]) -> Settings:
    """The config file's settings with `overrides` applied. None in either means unset."""
    if config and (problems := config_problems(config)):
        raise InvalidInputError(problems[0])
    values = _set(config.server if config else {})
    if store := VoiceLibrary(config).store:
        values["voices_dir"] = store.folder
    if config and "keys_file" in values:
        values["keys_file"] = _beside(config, values["keys_file"])
    if config and "cache" in values:
        values["cache"] = {**values["cache"], "dir": _beside(config, values["cache"]["dir"])}
    if config and "keys" in values:
        values["keys"] = {
            name: {**key, "file": key.get("file") and _beside(config, key["file"])}
            for name, key in values["keys"].items()
        }
    try:
        settings = settings_type().model_validate(values | _set(overrides))
    except ValidationError as error:
        place, problem = _problems(error)[0]
        raise InvalidInputError(f"{place[0]}: {problem}") from None
    for place, problem in _key_problems(settings):
        raise InvalidInputError(f"{'.'.join(map(str, place))}: {problem}")
    return settings


def _beside(config: ConfigFile, file: str) -> Path:
    return config.path.parent / os.path.expanduser(file)  # noqa: PTH111 - pathlib's raises


def config_problems(config: ConfigFile) -> list[str]:
    """Each mistake in the section, with its line."""
    try:
        settings = settings_type().model_validate(_set(config.server))
    except ValidationError as error:
        problems = _problems(error)
    else:
        names: dict[_Place, str] = {("models", name): name for name in settings.models}
        if settings.unknown_models is not None:
            names["unknown_models",] = settings.unknown_models
        for name, key in settings.keys.items():
            names |= {("keys", name, "models", i): each for i, each in enumerate(key.models or ())}
        problems = [
            (place, f"no model is named {name!r}.{suggest(name, config.models)}")
            for place, name in names.items()
            if name not in config.models
        ]
        problems += [*_fallback_problems(settings, config), *_key_problems(settings)]
    return [str(config.error(("server", *place), problem)) for place, problem in problems]


def _fallback_problems(settings: Settings, config: ConfigFile) -> Iterator[tuple[_Place, str]]:
    owners = {name: name for name in config.models} | config.voices
    for name, rules in settings.models.items():
        place, fallback = ("models", name, "fallback"), rules.fallback
        if fallback is not None and fallback not in owners:
            yield place, f"no model or voice is named {fallback!r}.{suggest(fallback, owners)}"
        elif fallback is not None and owners[fallback] == name:
            yield place, "it must be another model, or a voice of another."


def _key_problems(settings: Settings) -> Iterator[tuple[_Place, str]]:
    names: list[tuple[_Place, str | None]] = [(("keyless",), settings.keyless)]
    for name, key in settings.keys.items():
        names += [(("keys", name, "share_voices_with"), other) for other in key.share_voices_with]
        if not (key.env or key.file or name == settings.keyless):
            yield ("keys", name), "it needs env or file, to say where its secret is."
    for place, other in names:
        if other is not None and other not in settings.keys:
            yield place, f"no key is named {other!r}.{suggest(other, settings.keys)}"


def _set(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _problems(error: ValidationError) -> list[tuple[_Place, str]]:
    """The core's wording of each mistake, with advice of our own for keys and patterns."""
    problems = []
    for found, (place, message) in zip(
        error.errors(), model_problems(error, settings_type()), strict=True
    ):
        is_secret = found["type"] == "extra_forbidden" and place[-1] in _SECRETS
        if place[0] == "keys" and (is_secret or found["type"] in ("dict_type", "model_type")):
            message = "secrets are named, never stored. Write each key as NAME: {env: VARIABLE}."
        elif place[0] == "keys" and found["type"] == "string_pattern_mismatch":
            named = "a key's name is up to 64 small letters, digits, _ and -."
            place, message = (place, _VARIABLE) if place[-1] == "env" else (place[:2], named)
        elif is_secret:
            message = "secrets are named, never stored. Use keys_env or keys_file."
        elif found["type"] == "extra_forbidden" and len(place) == 1:
            message += " A plugin's key needs that plugin to be installed."
        elif found["type"] == "string_pattern_mismatch":
            message = _PATTERNS[str(place[0])]
        problems.append((place, message))
    return problems
