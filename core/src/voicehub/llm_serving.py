"""Backends, their settings and the registry of pairings."""

from typing import TYPE_CHECKING

from voicehub._config.backend import LLMBackendConfig
from voicehub._config.names import LLMBackend, LLMBackendTransport
from voicehub._contract.tokens import TokenGenerationRequest, TokenGenerationResult
from voicehub._lazy import lazy_names
from voicehub._registry.lookup import (
    get_llm_backend_support,
    list_llm_backend_support,
    register_llm_backend_support,
    unregister_llm_backend_support,
)
from voicehub._registry.records import LLMBackendSupport

if TYPE_CHECKING:
    from voicehub._upstream.serving_client import LLMServingClient
else:
    __getattr__ = lazy_names(__name__, {"LLMServingClient": "_upstream.serving_client"})

__all__ = [
    "LLMBackend",
    "LLMBackendConfig",
    "LLMBackendSupport",
    "LLMBackendTransport",
    "LLMServingClient",
    "TokenGenerationRequest",
    "TokenGenerationResult",
    "get_llm_backend_support",
    "list_llm_backend_support",
    "register_llm_backend_support",
    "unregister_llm_backend_support",
]
