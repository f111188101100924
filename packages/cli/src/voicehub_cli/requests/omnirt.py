"""OmniRT's `text2audio` requests. Each plugin says what its models' keys mean."""

from __future__ import annotations

import os
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import voicehub
from voicehub.plugin import RequestAlias, get_family
from voicehub_cli.requests.problems import MAPPING, PORT, SECONDS, TEXT, Place, Source, closed
from voicehub_cli.requests.request import Origin, Request

TASK = "text2audio"
ACCELERATORS = {"enum": ["auto", "cuda", "ascend", "cpu-stub"]}
_INPUTS = ("audio", "reference_text")
_SCHEMA = closed(
    "task",
    "model",
    "inputs",
    task={"enum": [TASK]},
    model=TEXT,
    backend=ACCELERATORS,
    inputs=closed("prompt", **{key: {"type": "string"} for key in ("prompt", *_INPUTS)}),
    config=MAPPING,
    adapters={"type": "array", "maxItems": 0, "description": "be empty"},
)
_RECORDED = {
    "sample_rate": {"type": "integer", "minimum": 1},
    "service_accelerator": {"enum": ["auto", "cuda", "ascend", "npu"]},
    "service_profile": {"type": "string"},
    "preset": {"type": "string"},
}
_COMMON: dict[str, Any] = {
    "output_dir": TEXT,
    "request_id": {
        "type": ["string", "integer"],
        "pattern": r'\A[^\x00-\x1f/\\:*?"<>|]{1,128}\Z',
        "description": "fit in a file's name",
    },
    "stream": {"type": "boolean"},
    **_RECORDED,
}
#: What a key can set besides an option.
_SETTINGS: dict[str, Any] = {
    **dict.fromkeys(("checkpoint", "model", "endpoint", "api_key"), TEXT),
    "host": {**TEXT, "pattern": r"\A[\w.:\[\]-]+\Z", "description": "be a host's name or address"},
    "port": PORT,
    "timeout": SECONDS,
    "format": {"enum": ["wav", "mp3", "flac", "pcm", "aac", "opus"]},
}
_TRUTHS = {"yes": True, "on": True, "no": False, "off": False}
#: Values with the places that they were written in.
Written = dict[str, tuple[Any, Origin]]


@dataclass
class Service:
    """What a profile says about the service, which a request's own keys override."""

    config: Written = field(default_factory=dict)
    environment: dict[str, str] = field(default_factory=dict)
    port: int | None = None
    recorded: dict[str, Any] = field(default_factory=dict)


def aliases() -> dict[str, tuple[str, RequestAlias]]:
    """Each installed alias by name, with its model type."""
    types = dict.fromkeys(record.model_type for record in voicehub.list_llm_backend_support())
    return {a.name: (name, a) for name in types for a in get_family(name).request_aliases}


def config_schema(alias: RequestAlias) -> dict[str, Any]:
    """Options are left to the family's own schema."""
    own = {key: _SETTINGS.get(sets, {}) for key, sets in alias.keys.items() if key not in _INPUTS}
    return closed(**{key: {} for key in alias.recorded}, **own | _COMMON)


def check_config(
    source: Source, alias: RequestAlias, model_type: str, config: dict[str, Any], place: Place
) -> bool:
    """Check it, after taking in place the looser spellings that OmniRT allows."""
    schema = config_schema(alias)
    options = voicehub.get_llm_backend_support(model_type, alias.backend)[0].schema["properties"]
    for key, value in list(config.items()):
        rules = schema["properties"].get(key) or options.get(alias.keys.get(key), {})
        if value in ("", []) and key in schema["properties"]:
            del config[key]
        elif isinstance(value, str):
            word = value.strip().lower()
            if rules.get("type") == "boolean":
                config[key] = _TRUTHS.get(word, value)
            elif rules.get("type") == "array":
                config[key] = [value]
            elif word in rules.get("enum", ()):
                config[key] = word
    return source.check(schema, config, place)


def find_alias(source: Source) -> tuple[str, RequestAlias] | None:
    """The model type and alias of a request, if it has the keys that it needs."""
    data, installed = source.data, aliases()
    well_formed, name = source.check(_SCHEMA, data), data.get("model")
    if not isinstance(name, str) or not isinstance(config := data.get("config", {}), dict):
        return None
    if name not in installed:
        known = ", ".join(installed) or "none"
        source.add(("model",), f"no installed plugin has this model. Installed: {known}.")
        return None
    model_type, alias = installed[name]
    well_formed &= check_config(source, alias, model_type, config, ("config",))
    return installed[name] if well_formed else None


def read(source: Source, model_type: str, alias: RequestAlias, service: Service) -> Request | None:
    data = source.data
    own = placed(source, ("config",), data.get("config", {}))
    own |= placed(source, ("inputs",), data["inputs"])
    written = service.config | own
    given = _over(alias, resolve(alias, service.config), resolve(alias, own))
    settings = {name: given.pop(name) for name in _SETTINGS if name in given}
    values = {name: value for name, (value, _) in (written | settings).items()}
    connection = _connection(alias, {name: v for name, (v, _) in settings.items()}, service)

    def load(checkpoint: str | None) -> voicehub.TTSModel:
        return voicehub.AutoModelForTextToSpeech.from_pretrained(
            checkpoint or get_family(model_type).default_checkpoint,
            model_type=model_type,
            llm_backend_config=connection,
        )

    blamed, place = settings["endpoint"][1] if "endpoint" in settings else (source, ("config",))
    model = None
    with blamed.guard(place):
        model = load(values.get("checkpoint"))
    if model is None:
        return None
    origins = {name: origin for name, (_, origin) in given.items()}
    origins |= {
        "text": (source, ("inputs", "prompt")),
        "output_file": (source, ("config", "output_dir")),
    }
    name = (
        f"{alias.name}-{values.get('request_id', uuid.uuid4().hex)}.{values.get('format', 'wav')}"
    )
    recorded = {key: values[key] for key in (*_RECORDED, *alias.recorded) if key in written}
    unnamed = "checkpoint" in alias.keys.values() and "checkpoint" not in settings
    return Request(
        model,
        data["inputs"]["prompt"],
        options_of(alias, given, model.support.schema),
        Path(values.get("output_dir", "outputs"), name).expanduser(),
        origins,
        values.get("stream", False),
        {"accelerator": data.get("backend", "auto"), **service.recorded, **recorded},
        load if unnamed else None,
    )


def placed(source: Source, place: Place, values: Mapping[str, Any]) -> Written:
    return {key: (value, (source, (*place, key))) for key, value in values.items() if value != ""}


def resolve(alias: RequestAlias, written: Written) -> Written:
    """By what they set, instead of by key."""
    return {sets: written[key] for key, sets in reversed([*alias.keys.items()]) if key in written}


def _over(alias: RequestAlias, profile: Written, own: Written) -> Written:
    """A request's clip must not get the transcript of the profile's."""
    replaced = {name for group in alias.groups if own.keys() & group for name in group}
    return {name: value for name, value in profile.items() if name not in replaced} | own


def options_of(alias: RequestAlias, given: Written, schema: Mapping[str, Any]) -> dict[str, Any]:
    options = {}
    for name, (value, (source, _)) in given.items():
        located = source.document.options({name: _local(value)}, schema)[name]
        options[name] = _prefer_working_folder(_local(value), located)
    if alias.adjust:
        alias.adjust(options)
    return options


def _local(value: Any) -> Any:
    is_file = isinstance(value, str) and value.startswith("file://")
    return unquote(value.removeprefix("file://")) if is_file else value


def _prefer_working_folder(written: Any, located: Any) -> Any:
    """OmniRT reads clips from the working folder. Beside the file is the second choice."""
    if isinstance(located, list):
        return list(map(_prefer_working_folder, written, located))
    return Path(written) if isinstance(located, Path) and os.access(written, os.F_OK) else located


def _connection(alias: RequestAlias, settings: dict[str, Any], service: Service) -> dict[str, Any]:
    variables = {**service.environment, **os.environ}
    fallback = {name: variables.get(variable) for name, variable in alias.variables.items()}
    host = settings.get("host", "127.0.0.1").strip("[]")
    port = int(settings.get("port") or service.port or alias.port)
    local = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    key = settings.get("api_key") or fallback.get("api_key") or os.environ.get("VOICEHUB_API_KEY")
    return {
        "backend": alias.backend,
        "endpoint": settings.get("endpoint") or fallback.get("endpoint") or local,
        "api_key": key or None,
        "model": settings.get("model"),
        "timeout": settings.get("timeout"),
    }
