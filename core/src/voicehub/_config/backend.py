"""How to reach an engine."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from voicehub._config.names import LLMBackend, LLMBackendTransport
from voicehub._hints import nearest
from voicehub._security import settings as security
from voicehub._security.redaction import REDACTED
from voicehub.errors import InvalidInputError


@dataclass(frozen=True, repr=False)
class LLMBackendConfig:
    """A backend and its connection settings. They live in memory only, and print redacted."""

    backend: LLMBackend | Any  # `| Any`: it also takes a name, and converts it
    endpoint: str | None = None
    transport: LLMBackendTransport | Any = "auto"
    model: str | None = None
    api_key: str | None = None
    timeout: float = 300.0
    headers: Mapping[str, str] | Any = field(default=None, hash=False)
    extra_body: Mapping[str, Any] | Any = field(default=None, hash=False)
    max_response_bytes: int = 512 * 2**20
    #: An `httpx.AsyncBaseTransport` for every request. Its owner closes it.
    http_transport: Any = field(default=None, hash=False)

    def __post_init__(self) -> None:
        backend, endpoint, key = LLMBackend(self.backend), self.endpoint, self.api_key
        if backend is not LLMBackend.NATIVE:
            schemes = ("http", "https") if backend in list(LLMBackend) else None
            endpoint = security.checked_endpoint(endpoint, schemes)
        elif endpoint or key or self.headers or self.extra_body:
            raise InvalidInputError(
                "The native backend runs in this process: it takes no endpoint, api_key, "
                "headers or extra_body."
            )
        if self.model is not None and not (isinstance(self.model, str) and self.model.strip()):
            raise InvalidInputError("model must be a non-empty string.")
        if key is not None and not (key := security.checked_secret(key, "api_key")):
            raise InvalidInputError("api_key is empty. Leave it out if the engine needs none.")
        if not _positive(self.timeout, int | float):
            raise InvalidInputError("timeout must be a positive, finite number of seconds.")
        if not _positive(self.max_response_bytes, int):
            raise InvalidInputError("max_response_bytes must be a positive integer.")
        if self.http_transport and not hasattr(self.http_transport, "handle_async_request"):
            raise InvalidInputError("http_transport must be an httpx.AsyncBaseTransport.")
        vars(self).update(
            backend=backend,
            endpoint=endpoint,
            transport=LLMBackendTransport(self.transport),
            model=self.model and self.model.strip(),
            api_key=key,
            timeout=float(self.timeout),
            headers=security.checked_headers(self.headers or {}, has_key=bool(key)),
            extra_body=security.checked_extra_body(self.extra_body or {}),
        )

    def to_dict(self) -> dict[str, Any]:
        """The settings as JSON data, without secrets."""
        return {
            "backend": self.backend.value,
            "endpoint": self.endpoint,
            "transport": self.transport.value,
            "model": self.model,
            "api_key": self.api_key and REDACTED,
            "timeout": self.timeout,
            "headers": dict.fromkeys(self.headers, REDACTED),
            "extra_body_keys": sorted(self.extra_body),
            "max_response_bytes": self.max_response_bytes,
        }

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.to_dict().items())
        return f"LLMBackendConfig({settings})"


def secrets_of(config: LLMBackendConfig) -> list[str]:
    return [secret for secret in (config.api_key, *config.headers.values()) if secret]


def _positive(value: Any, kind: Any) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool) and 0 < value < math.inf


def backend_settings(backend: str | None, config: object) -> dict[str, Any]:
    """Merge the two ways of naming a backend into the arguments of `LLMBackendConfig`."""
    known = [setting.name for setting in fields(LLMBackendConfig)]
    config = vars(config) if isinstance(config, LLMBackendConfig) else config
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
