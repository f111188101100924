"""How to reach an engine."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from voicehub._config import security
from voicehub._config.names import LLMBackend, LLMBackendTransport
from voicehub._hints import nearest
from voicehub.errors import InvalidInputError


@dataclass(frozen=True, repr=False, init=False)
class LLMBackendConfig:
    """A backend and its connection settings. They live in memory only, and print redacted."""

    backend: LLMBackend
    endpoint: str | None
    transport: LLMBackendTransport
    model: str | None
    api_key: str | None
    timeout: float
    headers: Mapping[str, str] = field(hash=False)
    extra_body: Mapping[str, Any] = field(hash=False)
    max_response_bytes: int

    def __init__(
        self,
        backend: str,
        endpoint: str | None = None,
        transport: str = "auto",
        model: str | None = None,
        api_key: str | None = None,
        timeout: float = 300.0,
        headers: Mapping[str, str] | None = None,
        extra_body: Mapping[str, Any] | None = None,
        max_response_bytes: int = 512 * 2**20,
    ) -> None:
        backend = LLMBackend(backend)
        if backend is not LLMBackend.NATIVE:
            endpoint = security.checked_endpoint(endpoint)
        elif endpoint or api_key or headers or extra_body:
            raise InvalidInputError(
                "The native backend runs in this process: it takes no endpoint, api_key, "
                "headers or extra_body."
            )
        if model is not None and not (isinstance(model, str) and model.strip()):
            raise InvalidInputError("model must be a non-empty string.")
        if api_key is not None and not (api_key := security.checked_secret(api_key, "api_key")):
            raise InvalidInputError("api_key is empty. Leave it out if the engine needs none.")
        if not _positive(timeout, int | float):
            raise InvalidInputError("timeout must be a positive, finite number of seconds.")
        if not _positive(max_response_bytes, int):
            raise InvalidInputError("max_response_bytes must be a positive integer.")
        vars(self).update(
            backend=backend,
            endpoint=endpoint,
            transport=LLMBackendTransport(transport),
            model=model,
            api_key=api_key,
            timeout=float(timeout),
            headers=security.checked_headers(headers or {}, has_key=api_key is not None),
            extra_body=security.checked_extra_body(extra_body or {}),
            max_response_bytes=max_response_bytes,
        )

    def to_dict(self) -> dict[str, Any]:
        """The settings as JSON data, without secrets."""
        return {
            "backend": self.backend.value,
            "endpoint": self.endpoint,
            "transport": self.transport.value,
            "model": self.model,
            "api_key": self.api_key and security.REDACTED,
            "timeout": self.timeout,
            "headers": dict.fromkeys(self.headers, security.REDACTED),
            "extra_body_keys": sorted(self.extra_body),
            "max_response_bytes": self.max_response_bytes,
        }

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.to_dict().items())
        return f"LLMBackendConfig({settings})"


def _positive(value: Any, kind: Any) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool) and 0 < value < math.inf


def backend_settings(backend: str | None, config: object) -> dict[str, Any]:
    """Merge the two ways of naming a backend into the arguments of `LLMBackendConfig`."""
    known = [setting.name for setting in fields(LLMBackendConfig)]
    if isinstance(config, LLMBackendConfig):
        config = vars(config)
    if not isinstance(config, Mapping | None):
        raise InvalidInputError("llm_backend_config must be a mapping or an LLMBackendConfig.")
    for name in config or {}:
        if name not in known:
            raise InvalidInputError(f"Unknown backend setting {name!r}.{nearest(name, known)}")
    settings = {name: value for name, value in (config or {}).items() if value is not None}
    if backend is not None:
        named = LLMBackend(settings.setdefault("backend", backend))
        if named is not LLMBackend(backend):
            raise InvalidInputError(f"llm_backend is {backend}, but its config says {named}.")
    return settings
