"""The registry of pairings: those that plugins bring, and those registered by hand."""

import re
from dataclasses import replace
from importlib.util import find_spec

from voicehub._config.names import LLMBackend, LLMBackendTransport
from voicehub._hints import ANY_MODEL, listing, nearest
from voicehub._plugins.discovery import installed, load_all, type_key
from voicehub._registry.architectures import blocker
from voicehub._registry.records import Family, LLMBackendSupport
from voicehub.errors import (
    InvalidInputError,
    LLMBackendCompatibilityError,
    OptionalDependencyError,
    PluginError,
    UnknownModelError,
)

_registered: dict[tuple[str, LLMBackend], LLMBackendSupport] = {}


class _UnknownPairingError(UnknownModelError, LLMBackendCompatibilityError):
    """An unknown model type is an unverified pairing too, and callers catch either."""


class _MissingExtraError(OptionalDependencyError, LLMBackendCompatibilityError):
    """A pairing is unsupported until its extra is installed, and callers catch either."""


def list_families() -> tuple[Family, ...]:
    """The families of every plugin that loads."""
    return tuple(plugin.value for plugin in load_all() if isinstance(plugin.value, Family))


def installed_family(model_type: str) -> Family | None:
    """The family of this name or alias. Only an alias makes other plugins load."""
    key = type_key(model_type)
    if plugin := installed().get(key):
        plugin.load()
        if plugin.problem:
            raise PluginError(plugin.problem)
        return plugin.value if isinstance(plugin.value, Family) else None
    return next((f for f in list_families() if key in map(type_key, f.aliases)), None)


def find_family(model_type: str) -> Family | None:
    """The family with all of its records, from its plugin and from `register_...`."""
    family = installed_family(model_type)
    key = type_key(family.model_type if family else model_type)
    added = tuple(record for (name, _), record in list(_registered.items()) if name == key)
    if not added:
        return family
    family = family or Family(api=1, model_type=added[0].model_type, records=())
    name = family.model_type
    added = tuple(r if r.model_type == name else replace(r, model_type=name) for r in added)
    return replace(family, records=family.records + added)


def get_family(model_type: str, backend: str | None = None) -> Family:
    """The family of this model type, or an error that says why there is none."""
    if family := find_family(model_type):
        return family
    if reason := blocker(model_type):
        raise _unsupported(model_type, backend or "any installed backend", reason, ())
    names = _installed_names()
    raise _UnknownPairingError(
        f"Unknown model type {model_type!r}.{nearest(model_type, names)} Its plugin must be "
        f"installed first. Installed: {listing(names)}.{ANY_MODEL}"
    )


def claimant(checkpoint: str) -> Family:
    """The one installed family that claims this checkpoint."""
    families = [
        family
        for family in list_families()
        if family.claims and re.search(family.claims, checkpoint, re.IGNORECASE)
    ]
    if len(families) == 1:
        return get_family(families[0].model_type)
    if families:
        names = listing(family.model_type for family in families)
        raise UnknownModelError(f"{checkpoint!r} is claimed by {names}. Name the model type.")
    broken = "".join(f" {plugin.problem}" for plugin in load_all() if plugin.problem)
    raise UnknownModelError(
        f"No installed family claims the checkpoint {checkpoint!r}. Name its model type, whose "
        f"plugin must be installed. Installed: {listing(_installed_names())}.{ANY_MODEL}{broken}"
    )


def _installed_names() -> list[str]:
    return list(dict.fromkeys(record.model_type for record in list_llm_backend_support()))


def _unsupported(
    model_type: str, backend: str, reason: str, records: tuple[LLMBackendSupport, ...]
) -> LLMBackendCompatibilityError:
    hint = "" if backend == LLMBackend.NATIVE and records else ANY_MODEL
    return LLMBackendCompatibilityError(
        f"{model_type} is not supported on {backend}: {reason.rstrip('.')}. "
        f"Available backends: {listing(record.backend for record in records)}.{hint}"
    )


def require_extra(record: LLMBackendSupport) -> None:
    """Refuse a pairing whose extra is not installed."""
    if not all(map(find_spec, record.extra_modules)):
        others = tuple(r for r in get_family(record.model_type).records if r != record)
        otherwise = ", or give an engine's endpoint" if others else ""
        reason = f"install VoiceHub's {record.extra} extra{otherwise}"
        refusal = _unsupported(record.model_type, record.backend, reason, others)
        raise _MissingExtraError(str(refusal))


def list_llm_backend_support(
    *, backend: str | None = None, model_type: str | None = None
) -> tuple[LLMBackendSupport, ...]:
    """The installed pairings. No engine is imported or contacted."""
    if model_type is None:
        records = [record for family in list_families() for record in family.records]
        records += _registered.values()
    else:
        family = find_family(model_type)
        records = list(family.records) if family else []
    return tuple(r for r in records if backend is None or r.backend is LLMBackend(backend))


def get_llm_backend_support(
    model_type: str, backend: str, *, transport: str = "auto"
) -> tuple[LLMBackendSupport, LLMBackendTransport]:
    """One pairing, and the transport that it would use."""
    backend, wanted = LLMBackend(backend), LLMBackendTransport(transport)
    family = get_family(model_type, backend)
    record = next((record for record in family.records if record.backend is backend), None)
    if record is None:
        usual = f"it has no verified {backend} backend"
        remedy = ", so it needs an engine's endpoint" if backend is LLMBackend.NATIVE else ""
        reason = family.blockers.get(backend, usual + remedy)
        raise _unsupported(family.model_type, backend, reason, family.records)
    if wanted is LLMBackendTransport.AUTO:
        return record, record.default_transport
    if wanted not in record.transports:
        raise LLMBackendCompatibilityError(
            f"{record.label} has no {wanted} transport. It has: {listing(record.transports)}."
        )
    return record, wanted


def register_llm_backend_support(support: LLMBackendSupport, *, exist_ok: bool = False) -> None:
    """Add a pairing for this process. `exist_ok` excuses only an equal record."""
    if not isinstance(support, LLMBackendSupport):
        raise TypeError("support must be an LLMBackendSupport.")
    for other in list_llm_backend_support(backend=support.backend, model_type=support.model_type):
        if exist_ok and other == support:
            return
        raise InvalidInputError(f"{other.model_type} on {other.backend} is already registered.")
    family = installed_family(support.model_type)
    _registered[type_key((family or support).model_type), support.backend] = support


def unregister_llm_backend_support(
    model_type: str, backend: str, *, missing_ok: bool = False
) -> LLMBackendSupport | None:
    """Remove a pairing that was registered by hand, and return it."""
    backend, family = LLMBackend(backend), installed_family(model_type)
    key = type_key(family.model_type if family else model_type)
    if record := _registered.pop((key, backend), None):
        return record
    if list_llm_backend_support(backend=backend, model_type=model_type):
        raise InvalidInputError(f"{model_type} on {backend} is built-in: its plugin provides it.")
    if not missing_ok:
        raise KeyError(f"{model_type} on {backend} is not registered.")
    return None
