"""Architectures and model types that are known, whether or not they can be served."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from voicehub._plugins.discovery import type_key
from voicehub.errors import InvalidInputError

BLOCKER = "external_llm_backend_blocker"


@dataclass(frozen=True)
class ArchitectureSpec:
    """An architecture. `metadata["external_llm_backend_blocker"]` says why no engine runs it."""

    architecture_id: str
    model_builder: Any = None
    capabilities: Any = None
    metadata: Mapping[str, Any] = field(default_factory=dict, kw_only=True, hash=False)


@dataclass(frozen=True)
class ModelSpec:
    """A model type, linked to its architecture."""

    model_type: str
    module: str | None = None
    class_name: str | None = None
    default_model_path: str | None = None
    architecture: str | None = field(default=None, kw_only=True)


_models: dict[str, ModelSpec] = {}


@cache
def _architectures() -> dict[str, ArchitectureSpec]:
    import tomllib

    blockers = tomllib.loads(Path(__file__).with_name("blockers.toml").read_text("utf-8"))
    reasons = {name: f"no token server can run it, since {why}" for name, why in blockers.items()}
    return {name: ArchitectureSpec(name, metadata={BLOCKER: why}) for name, why in reasons.items()}


def _register(table: dict[str, Any], spec: object, names: list[str], exist_ok: bool) -> None:
    for name in names:
        if type_key(name) in table and not (exist_ok and table[type_key(name)] == spec):
            raise InvalidInputError(f"{name!r} is already registered.")
    table.update(dict.fromkeys(map(type_key, names), spec))


def register_architecture_spec(
    spec: ArchitectureSpec, *, aliases: Iterable[str] = (), exist_ok: bool = False
) -> None:
    """Make an architecture known, so that asking for it gives its reason."""
    _register(_architectures(), spec, [spec.architecture_id, *aliases], exist_ok)


def unregister_architecture_spec(architecture_id: str) -> ArchitectureSpec:
    """Remove an architecture with its aliases, and return it."""
    table = _architectures()
    spec = table[type_key(architecture_id)]
    for name in [name for name, other in table.items() if other is spec]:
        del table[name]
    return spec


def register_model_spec(
    spec: ModelSpec, *, aliases: Iterable[str] = (), exist_ok: bool = False
) -> None:
    """Link a model type to its architecture."""
    _register(_models, spec, [spec.model_type, *aliases], exist_ok)


def blocker(model_type: str) -> str | None:
    """Why no engine serves this model type; None if the type is not known here."""
    model = _models.get(type_key(model_type))
    architecture = _architectures().get(type_key((model and model.architecture) or model_type))
    if architecture and BLOCKER in architecture.metadata:
        return str(architecture.metadata[BLOCKER])
    return "no adapter has been verified for it" if model or architecture else None
