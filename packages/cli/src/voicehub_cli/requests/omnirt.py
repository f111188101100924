"""OmniRT's `text2audio` requests. Each plugin says what its models' keys mean."""

from __future__ import annotations

import os
import re
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import voicehub
from voicehub import plugin
from voicehub.internal import get_family
from voicehub.plugin import RequestAlias
from voicehub_cli.requests.problems import MAPPING, PORT, SECONDS, TEXT, Place, Source, closed
from voicehub_cli.requests.request import Origin, Request
from voicehub_voices import Voice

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
#: The settings that an alias's key can set, other than the family's options.
_SETTINGS: dict[str, Any] = {
    **dict.fromkeys(("checkpoint", "model", "endpoint", "api_key"), TEXT),
    "host": {**TEXT, "pattern": r"\A[\w.:\[\]-]+\Z", "description": "be a host's name or address"},
    "port": PORT,
    "timeout": SECONDS,
    "format": {"enum": ["wav", "mp3", "flac", "pcm", "aac", "opus"]},
}
_TRUTHS = {"yes": True, "on": True, "no": False, "off": False}
#: Each key's value, with the document and place where it was written.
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
    """The schema of a request's `config`. The family's own schema checks options' values."""
    own = {key: _SETTINGS.get(sets, {}) for key, sets in alias.keys.items() if key not in _INPUTS}
    return closed(**{key: {} for key in alias.recorded}, **own | _COMMON)


def key_rules(alias: RequestAlias, model_type: str) -> dict[str, Mapping[str, Any]]:
    """The JSON Schema of each `config` key. A key that sets an option has the option's."""
    options = voicehub.get_llm_backend_support(model_type, alias.backend)[0].schema["properties"]
    return {
        key: rules or options.get(alias.keys.get(key), {})
        for key, rules in config_schema(alias)["properties"].items()
    }


def is_request(data: object) -> bool:
    """Whether a request is in OmniRT's format, and not in VoiceHub's."""
    return isinstance(data, dict) and not {"task", "inputs"}.isdisjoint(data)


def with_accelerator(document: plugin.Document, accelerator: str | None) -> plugin.Document:
    """Replace a request's `backend`, which in OmniRT's format names the accelerator."""
    if accelerator:
        if not is_request(document.data):
            raise document.error((), "an accelerator goes only with a request in OmniRT's format.")
        document.data["backend"] = accelerator
    return document


def check_config(
    source: Source, alias: RequestAlias, model_type: str, config: dict[str, Any], place: Place
) -> bool:
    """Check a `config` section, after normalising OmniRT's looser spellings in place."""
    known = key_rules(alias, model_type)
    for key, value in list(config.items()):
        rules = known.get(key, {})
        if value in ("", []) and key in known:
            del config[key]
        elif isinstance(value, str):
            word = value.strip().lower()
            if rules.get("type") == "boolean":
                config[key] = _TRUTHS.get(word, value)
            elif rules.get("type") == "array":
                config[key] = [value]
            elif word in rules.get("enum", ()):
                config[key] = word
    return source.check(config_schema(alias), config, place)


def find_alias(source: Source) -> tuple[str, RequestAlias] | None:
    """The model type and alias that a request names, or None if the request is malformed."""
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
    """Build the request, with the profile's settings as defaults. Mistakes go to `source`."""
    data = source.data
    own = placed(source, ("config",), data.get("config", {}))
    own |= placed(source, ("inputs",), data["inputs"])
    for key in _INPUTS:
        if key in own and key not in (*alias.keys, *alias.recorded):
            source.add(("inputs", key), f"{alias.name} would ignore it.")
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
        Voice(model),
        data["inputs"]["prompt"],
        options_of(alias, given, model.support.schema),
        Path(values.get("output_dir", "outputs"), name).expanduser(),
        origins,
        values.get("stream", False),
        {"accelerator": data.get("backend", "auto"), **service.recorded, **recorded},
        load if unnamed else None,
    )


def placed(source: Source, place: Place, values: Mapping[str, Any]) -> Written:
    """Pair each non-empty value with its place in the document."""
    return {key: (value, (source, (*place, key))) for key, value in values.items() if value != ""}


def resolve(alias: RequestAlias, written: Written) -> Written:
    """Rename each key to the option or setting that it sets. The alias's first key wins."""
    return {sets: written[key] for key, sets in reversed([*alias.keys.items()]) if key in written}


def _over(alias: RequestAlias, profile: Written, own: Written) -> Written:
    """Merge a request over its profile. A group, such as a clip and its transcript, stays whole."""
    replaced = {name for group in alias.groups if own.keys() & group for name in group}
    return {name: value for name, value in profile.items() if name not in replaced} | own


def options_of(alias: RequestAlias, given: Written, schema: Mapping[str, Any]) -> dict[str, Any]:
    """The call's options, with clips' paths resolved and the alias's adjustments made."""
    options = {}
    for name, (value, (source, _)) in given.items():
        located = source.document.options({name: _local(value)}, schema)[name]
        options[name] = _prefer_working_folder(_local(value), located)
    if alias.adjust:
        alias.adjust(options)
    return options


def _local(value: Any) -> Any:
    """A `file://` URL as a path. Unlike the core, a request also takes a relative one."""
    found = isinstance(value, str) and re.fullmatch(r"file://(?:localhost(?=/))?(.*)", value)
    return unquote(found[1]) if found else value


def _prefer_working_folder(written: Any, located: Any) -> Any:
    """Look for a clip in the working folder, as OmniRT does, and then beside the request."""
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
