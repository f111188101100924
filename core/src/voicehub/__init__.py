"""One API for open text-to-speech models: all of the speech you asked for, or an error."""

from typing import TYPE_CHECKING

from voicehub._config.backend import LLMBackendConfig
from voicehub._config.generation import TTSGenerationConfig, TTSOptimizationConfig
from voicehub._config.names import LLMBackend, LLMBackendTransport
from voicehub._contract.tokens import TokenGenerationRequest, TokenGenerationResult
from voicehub._lazy import lazy_names
from voicehub._media.text.pieces import FLUSH
from voicehub._registry.lookup import (
    get_llm_backend_support,
    list_llm_backend_support,
    register_llm_backend_support,
    unregister_llm_backend_support,
)
from voicehub._registry.records import LLMBackendSupport
from voicehub._types import Word
from voicehub._upstream.architectures import ModelSpec, register_model_spec
from voicehub.errors import *

__version__ = "0.1.0"

# These import numpy, asyncio or pydantic, which listing capabilities must not pay for.
_LAZY = {
    "AsyncSpeechStream": "_model.stream",
    "AudioChunk": "_dispatch.pipeline",
    "AutoModelForTextToSpeech": "_model.auto",
    "ConfigFile": "_model.config_file",
    "Plan": "_model.plan",
    "SpeechStream": "_model.stream",
    "TTSModel": "_model.model",
    "TTSOutput": "_model.output",
}

if TYPE_CHECKING:
    from voicehub._dispatch.pipeline import AudioChunk
    from voicehub._model.auto import AutoModelForTextToSpeech
    from voicehub._model.config_file import ConfigFile
    from voicehub._model.model import TTSModel
    from voicehub._model.output import TTSOutput
    from voicehub._model.plan import Plan
    from voicehub._model.stream import AsyncSpeechStream, SpeechStream
else:
    __getattr__ = lazy_names(__name__, _LAZY)


def __dir__() -> list[str]:
    return __all__


__all__ = [
    "FLUSH",
    "AsyncSpeechStream",
    "AudioChunk",
    "AutoModelForTextToSpeech",
    "ConfigFile",
    "CutReplyError",
    "GarbledSpeechError",
    "InvalidInputError",
    "LLMBackend",
    "LLMBackendCompatibilityError",
    "LLMBackendConfig",
    "LLMBackendError",
    "LLMBackendRequestError",
    "LLMBackendSupport",
    "LLMBackendTimeoutError",
    "LLMBackendTransport",
    "MissingSpeechError",
    "ModelSpec",
    "NothingToSayError",
    "OptionalDependencyError",
    "Plan",
    "PluginError",
    "RunawaySpeechError",
    "SpeechStream",
    "TTSGenerationConfig",
    "TTSModel",
    "TTSOptimizationConfig",
    "TTSOutput",
    "TokenGenerationRequest",
    "TokenGenerationResult",
    "TruncatedSpeechError",
    "UnknownModelError",
    "VoiceHubError",
    "VoiceHubWarning",
    "Word",
    "WrongWordsError",
    "get_llm_backend_support",
    "list_llm_backend_support",
    "register_llm_backend_support",
    "register_model_spec",
    "unregister_llm_backend_support",
]
