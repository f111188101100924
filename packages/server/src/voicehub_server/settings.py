"""The config file's `server:` section. Flags and keywords replace its values."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from voicehub import ConfigFile, InvalidInputError

Seconds = Annotated[float, Field(gt=0, le=86400)]
Domain = Annotated[str, Field(pattern=r"^(\*\.)?[A-Za-z0-9][A-Za-z0-9.-]*(:[0-9]+)?$")]
_PATTERNS = {
    "keys_env": "this must be the name of an environment variable, in capitals.",
    "reference_domains": "write a domain alone, as cdn.example.org or *.example.org.",
}


class Limits(BaseModel):
    """A model's. None leaves it to the gateway."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)

    concurrency: Annotated[int, Field(ge=1)] | None = None
    queue: Annotated[int, Field(ge=0)] | None = None


class Settings(Limits):
    host: str = "127.0.0.1"
    port: Annotated[int, Field(ge=0, le=65535)] = 8000
    keys_env: Annotated[str, Field(pattern=r"^[A-Z_][A-Z0-9_]*$")] | None = None
    reference_domains: list[Domain] = []
    unknown_models: str | None = None
    max_body_bytes: Annotated[int, Field(ge=1)] = 16 * 2**20
    max_text_chars: Annotated[int, Field(ge=1)] = 20_000
    queue_seconds: Seconds = 60
    idle_seconds: Seconds = 60
    drain_seconds: Seconds = 25
    models: dict[str, Limits] = {}


def read_settings(config: ConfigFile | None, overrides: Mapping[str, Any]) -> Settings:
    if config and (problems := config_problems(config)):
        raise InvalidInputError(problems[0])
    try:
        return Settings.model_validate(_set(config.server if config else {}) | _set(overrides))
    except ValidationError as error:
        problem = error.errors()[0]
        raise InvalidInputError(f"{problem['loc'][0]}: {_explain(problem)}") from None


def config_problems(config: ConfigFile) -> list[str]:
    """Each mistake in the section, with its line."""
    try:
        settings = Settings.model_validate(_set(config.server))
    except ValidationError as error:
        problems = [(problem["loc"], _explain(problem)) for problem in error.errors()]
    else:
        names: dict[tuple[str, ...], str] = {("models", name): name for name in settings.models}
        if settings.unknown_models is not None:
            names["unknown_models",] = settings.unknown_models
        problems = [
            (place, f"no model is named {name!r}.{choices(name, config.models)}")
            for place, name in names.items()
            if name not in config.models
        ]
    return [str(config.error(("server", *place), problem)) for place, problem in problems]


def choices(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name."""
    known = list(known)
    close = get_close_matches(name[:100], known, n=1)
    return f"{f' Did you mean {close[0]}?' if close else ''} Known: {', '.join(known)}."


def _set(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _explain(problem: Mapping[str, Any]) -> str:
    place, kind = problem["loc"], problem["type"]
    if kind == "extra_forbidden":
        if place[-1] in ("key", "keys", "api_key", "api_keys"):
            return "secrets are named, never stored. Use keys_env."
        known = (Limits if len(place) > 1 else Settings).model_fields
        return f"unknown key.{choices(place[-1], known)}"
    if kind in ("model_type", "dict_type"):
        return "this must be a mapping of keys to values."
    return _PATTERNS[place[0]] if kind == "string_pattern_mismatch" else f"{problem['msg']}."
