"""The names of backends and transports."""

from __future__ import annotations

import re
from enum import StrEnum

from voicehub._hints import listing
from voicehub._plugins.discovery import load_all
from voicehub.errors import InvalidInputError

_BACKEND_ALIASES = {"voicehub": "native", "vllm-omni": "vllm", "sglang-omni": "sglang"}
_TRANSPORT_ALIASES = {"token": "tokens", "token-ids": "tokens", "audio": "speech", "omni": "speech"}


def _spell(name: object, aliases: dict[str, str]) -> str:
    spelt = str(name).strip().lower().replace("_", "-")
    return aliases.get(spelt, spelt)


class LLMBackend(StrEnum):
    """Where the model runs. A plugin adds a backend by naming it in a capability record."""

    NATIVE = "native"
    VLLM = "vllm"
    SGLANG = "sglang"

    @classmethod
    def _missing_(cls, value: object) -> LLMBackend:
        name = _spell(value, _BACKEND_ALIASES)
        if name not in _BACKENDS:
            load_all()
        if name not in _BACKENDS:
            raise InvalidInputError(f"Unknown backend {value!r}. Known: {listing(_BACKENDS)}.")
        return _BACKENDS[name]


_BACKENDS = {member.value: member for member in LLMBackend}


def declare_backend(name: str) -> LLMBackend:
    """The backend of this name, which exists from now on if it did not."""
    value = _spell(name, _BACKEND_ALIASES)
    if not isinstance(name, str) or not re.fullmatch(r"[a-z][a-z0-9-]*", value):
        raise InvalidInputError(f"{name!r} is not a name for a backend.")
    member = str.__new__(LLMBackend, value)
    member._name_, member._value_ = value.upper().replace("-", "_"), value
    return _BACKENDS.setdefault(value, member)


class LLMBackendTransport(StrEnum):
    """What the backend gives back: codec tokens, or finished speech."""

    AUTO = "auto"
    TOKENS = "tokens"
    SPEECH = "speech"

    @classmethod
    def _missing_(cls, value: object) -> LLMBackendTransport:
        if (name := _spell(value, _TRANSPORT_ALIASES)) in list(cls):
            return cls(name)
        raise InvalidInputError(f"Unknown transport {value!r}. Known: {listing(cls)}.")
