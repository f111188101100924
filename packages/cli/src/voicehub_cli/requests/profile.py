"""OmniRT's service profiles: which services run where, and with what settings."""

from typing import Any

import voicehub
from voicehub import VoiceHubError
from voicehub.internal import get_family
from voicehub.plugin import RequestAlias
from voicehub_cli.requests import omnirt
from voicehub_cli.requests.problems import MAPPING, PORT, TEXT, Source, closed
from voicehub_voices import Voice

_MODEL = closed(
    "id",
    "task",
    id=TEXT,
    task=TEXT,
    backend=omnirt.ACCELERATORS,
    service={"type": "string"},
    port=PORT,
    resources=MAPPING,
    warmup=MAPPING,
    concurrency={"type": "integer", "minimum": 1},
    degrade_to={"type": "string"},
    config=MAPPING,
)
_SCHEMA = closed(
    "name",
    "models",
    name=TEXT,
    version={"type": ["string", "number"]},
    description={"type": "string"},
    defaults=MAPPING,
    environment={**MAPPING, "additionalProperties": {"type": ["string", "number", "boolean"]}},
    models={"type": "array", "items": _MODEL, "minItems": 1},
)


def check(source: Source) -> list[str]:
    """Add a profile's mistakes to `source`. Returns the speech models that are not installed."""
    source.check(_SCHEMA, source.data)
    models = source.data.get("models") if isinstance(source.data, dict) else None
    installed, unchecked = omnirt.aliases(), []
    for index, entry in enumerate(models if isinstance(models, list) else ()):
        if not isinstance(entry, dict) or entry.get("task") != omnirt.TASK:
            continue
        if (name := str(entry.get("id"))) not in installed:
            unchecked.append(name)
        elif isinstance(config := entry.get("config", {}), dict):
            model_type, alias = installed[name]
            omnirt.check_config(source, alias, model_type, config, ("models", index, "config"))
            written = omnirt.placed(source, ("models", index, "config"), config)
            _check_options(model_type, alias, omnirt.resolve(alias, written))
    return unchecked


def _check_options(model_type: str, alias: RequestAlias, given: omnirt.Written) -> None:
    """Check each option alone, since rules that involve several need the whole request."""
    model = voicehub.AutoModelForTextToSpeech.from_pretrained(
        get_family(model_type).default_checkpoint,
        model_type=model_type,
        llm_backend_config={"backend": alias.backend, "endpoint": "http://127.0.0.1"},
    )
    for name, (value, (source, place)) in given.items():
        if name in model.support.schema["properties"]:
            try:
                Voice(model, {name: value}).plan()
            except (VoiceHubError, OSError) as error:
                if getattr(error, "option", None) == name:
                    source.add(place, str(error))


def service(
    source: Source, model_type: str, alias: RequestAlias, accelerator: str
) -> omnirt.Service:
    """A checked profile's settings for a model, from its entry for `accelerator` or its first."""
    data = source.data
    entries = [
        (index, entry)
        for index, entry in enumerate(data["models"])
        if (entry["id"], entry["task"]) == (alias.name, omnirt.TASK)
    ]
    if not entries:
        source.add(("models",), f"it has no {omnirt.TASK} entry for {alias.name}.")
        return omnirt.Service()
    index, entry = min(entries, key=lambda found: found[1].get("backend") != accelerator)
    schema = omnirt.config_schema(alias)
    defaults: dict[str, Any] = data.get("defaults", {})
    usable = {key: value for key, value in defaults.items() if key in schema["properties"]}
    omnirt.check_config(source, alias, model_type, usable, ("defaults",))
    config = omnirt.placed(source, ("defaults",), usable)
    config |= omnirt.placed(source, ("models", index, "config"), entry.get("config", {}))
    described = {
        k: entry[k] for k in ("backend", "service", "concurrency", "degrade_to") if k in entry
    }
    free = {key: value for key, value in defaults.items() if key not in schema["properties"]}
    free |= {key: entry[key] for key in ("resources", "warmup") if key in entry}
    return omnirt.Service(
        config,
        {name: str(value) for name, value in data.get("environment", {}).items()},
        entry.get("port"),
        {"profile": {"name": data["name"], **_without_text(free), **described}},
    )


def _without_text(value: Any, key: str = "") -> Any:
    """Redact the strings in a profile's free-form sections, since any of them may be a secret."""
    if isinstance(value, dict):
        return {name: _without_text(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_without_text(item) for item in value]
    return "<redacted>" if isinstance(value, str) and key != "accelerator" else value
