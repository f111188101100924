"""The entries of `voicehub.yaml`, checked without loading any plugin."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from voicehub._config.document import Document, together
from voicehub._hints import nearest
from voicehub._schema.problems import Place, model_problems


class _Closed(BaseModel):
    model_config = ConfigDict(extra="forbid", protected_namespaces=())


class ModelEntry(_Closed):
    checkpoint: str | None = None
    model_type: str | None = None
    device: str = "auto"
    dtype: str | None = None
    precision: str | None = None
    resident_mb: int | None = None
    revision: str | None = None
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


class VoiceEntry(_Closed):
    model: str | None = None
    options: dict[str, Any] | None = None


class Entries(_Closed):
    version: Literal[1] = 1
    models: dict[str, ModelEntry] | None = None
    voices: dict[str, VoiceEntry] | None = None
    server: dict[str, Any] | None = None


def read_entries(document: Document) -> Entries:
    try:
        entries = Entries.model_validate({} if document.data is None else document.data)
    except ValidationError as error:
        problems = model_problems(error, Entries)
        raise together([document.error(at, _advice(at) or why) for at, why in problems]) from None
    models = entries.models or {}
    for name, voice in (entries.voices or {}).items():
        if not models:
            raise document.error(("voices",), "a voice needs a model. Name one under models.")
        if name in models:
            raise document.error(("voices", name), "a model has this name too.")
        if voice.model is not None and voice.model not in models:
            problem = f"no model is named {voice.model!r}.{nearest(voice.model, models)}"
            raise document.error(("voices", name, "model"), problem)
    return entries


def _advice(place: Place) -> str | None:
    if place[-1:] in (("api_key",), ("headers",)):
        return f"secrets are named, never stored. Use {place[-1]}_env."
    return "this release reads version 1 only." if place == ("version",) else None
