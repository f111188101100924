"""Which backend a model is tied to, and when that may change."""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn, Self

from voicehub._adapter import Target
from voicehub._config.backend import LLMBackendConfig, backend_settings
from voicehub._config.generation import TTSOptimizationConfig
from voicehub._config.names import LLMBackend, LLMBackendTransport
from voicehub._dispatch.session import Session
from voicehub._registry.lookup import get_llm_backend_support
from voicehub._registry.records import LLMBackendSupport
from voicehub.errors import InvalidInputError, LLMBackendCompatibilityError

#: The version of the `config.json` that `save_pretrained` writes.
SAVED_FORMAT = 1


class Lifecycle:
    def __init__(self, checkpoint: str, model_type: str, device: str = "auto") -> None:
        self.checkpoint, self.model_type, self.device = checkpoint, model_type, device
        self._lock = threading.RLock()
        self._session: Session | None = None

    def _bind(self, config: LLMBackendConfig) -> Session:
        support, transport = get_llm_backend_support(
            self.model_type, config.backend, transport=config.transport
        )
        config = replace(config, transport=transport, model=config.model or self.checkpoint)
        self._session = Session(Target(self.checkpoint, support, config, self.device))
        return self._session

    def _bound(self) -> Session:
        """The session; with no external backend, the native one or an error that lists others."""
        with self._lock:
            return self._session or self._bind(LLMBackendConfig(LLMBackend.NATIVE))

    def _external(self) -> Session | None:
        session = self._session
        return session if session and session.config.backend is not LLMBackend.NATIVE else None

    @property
    def support(self) -> LLMBackendSupport:
        """The capability record of the pairing in use."""
        return self._bound().support

    @property
    def llm_backend_config(self) -> LLMBackendConfig | None:
        return session.config if (session := self._external()) else None

    @property
    def llm_backend(self) -> LLMBackend:
        return config.backend if (config := self.llm_backend_config) else LLMBackend.NATIVE

    @property
    def llm_backend_transport(self) -> LLMBackendTransport:
        return config.transport if (config := self.llm_backend_config) else LLMBackendTransport.AUTO

    @property
    def uses_llm_speech_backend(self) -> bool:
        return self.llm_backend_transport is LLMBackendTransport.SPEECH

    @property
    def uses_llm_token_backend(self) -> bool:
        return self.llm_backend_transport is LLMBackendTransport.TOKENS

    @property
    def is_loaded(self) -> bool:
        return bool(self._session and self._session.loaded)

    @property
    def sample_rate(self) -> int | None:
        """The rate of the last reply; before that, the family's usual one, if it has one."""
        session = self._session
        return session.sample_rate or session.adapter.sample_rate if session else None

    def load(self) -> Self:
        """Load what runs in this process. The first call does so anyway. Contacts no engine."""
        self._bound().load({})
        return self

    def set_llm_backend(
        self,
        backend: str,
        config: LLMBackendConfig | Mapping[str, Any] | None = None,
        **fields: Any,
    ) -> Self:
        """Choose the backend, before the model is loaded or used."""
        if config is not None and fields:
            raise InvalidInputError(
                "Give the backend's settings as config or as keywords, not both."
            )
        resolved = LLMBackendConfig(**backend_settings(backend, fields or config))
        with self._lock:
            if resolved.backend is LLMBackend.NATIVE:
                self.clear_llm_backend()
                return self
            self._require_idle("replace")
            if self.is_loaded:
                raise RuntimeError("Select the LLM backend before loading or using the model.")
            self._bind(resolved)
        return self

    def clear_llm_backend(self) -> LLMBackendConfig | None:
        """Detach the external backend, and return its config."""
        with self._lock:
            if (session := self._external()) is None:
                return None
            self._require_idle("clear")
            if self.uses_llm_token_backend and session.loaded:
                raise RuntimeError(
                    "Cannot detach a token backend once its tokenizer and codec are loaded. "
                    "Create a new native model."
                )
            self._session = None
        session.close()
        return session.config

    def _require_idle(self, action: str) -> None:
        if self._session and self._session.active:
            raise RuntimeError(f"Cannot {action} the LLM backend while requests are active.")

    def _refuse_native(self, action: str, remedy: str) -> NoReturn:
        if self._external():
            raise RuntimeError(f"A model on an external backend cannot {action}. {remedy}")
        raise LLMBackendCompatibilityError(f"{self.support.label} cannot {action}.")

    def set_inference_strategy(self, strategy: str | None) -> Self:
        if strategy not in (None, "eager"):
            self._refuse_native("use an inference strategy other than eager", "Tune the engine.")
        return self

    def set_optimization_config(self, config: TTSOptimizationConfig | None) -> Self:
        self._refuse_native("take an optimization config", "Set those options in the engine.")

    def load_for_training(self) -> Any:
        self._refuse_native("be loaded for training", "Tune a native model, and serve its export.")

    def export_native_pretrained(self, directory: str | os.PathLike[str]) -> Path:
        self._refuse_native("export weights", "The engine holds them, not this process.")

    def save_pretrained(
        self, directory: str | os.PathLike[str], *, include_native_export: bool = True
    ) -> Path:
        """Write a folder that `from_pretrained` opens. Backend settings are never written."""
        folder = Path(directory)
        if include_native_export:
            self._refuse_native("export weights", "Pass include_native_export=False.")
        config = folder / "config.json"
        if config.exists() and saved_model(folder) is None:
            raise FileExistsError(f"{config} belongs to another model, and would be replaced.")
        folder.mkdir(parents=True, exist_ok=True)
        saved = {
            "voicehub_format": SAVED_FORMAT,
            "model_type": self.model_type,
            "name_or_path": self.checkpoint,
        }
        config.write_text(json.dumps(saved, indent=2) + "\n", "utf-8")
        return folder

    def close(self) -> None:
        """Close the model's connections. Using it again opens new ones."""
        if self._session:
            self._session.close()

    async def aclose(self) -> None:
        if self._session:
            await self._session.aclose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def __repr__(self) -> str:
        return (
            f"<{type(self).__name__} {self.checkpoint!r}: {self.model_type} on {self.llm_backend}>"
        )


def saved_model(folder: Path) -> tuple[str, str] | None:
    """The checkpoint and model type in a folder that `save_pretrained` wrote; else None."""
    try:
        saved = json.loads((folder / "config.json").read_bytes())
        version, names = saved["voicehub_format"], (saved["name_or_path"], saved["model_type"])
    except (OSError, ValueError, KeyError, TypeError):
        return None
    if version != SAVED_FORMAT:
        raise InvalidInputError(f"{folder} was saved by a later VoiceHub (format {version}).")
    return names
