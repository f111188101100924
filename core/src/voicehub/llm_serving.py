"""Backends, their settings and the registry of pairings."""

from voicehub._config.backend import LLMBackendConfig
from voicehub._config.names import LLMBackend, LLMBackendTransport
from voicehub._model.client import LLMServingClient
from voicehub._registry.lookup import (
    get_llm_backend_support,
    list_llm_backend_support,
    register_llm_backend_support,
    unregister_llm_backend_support,
)
from voicehub._registry.records import LLMBackendSupport
from voicehub._tokens.request import TokenGenerationRequest, TokenGenerationResult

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
