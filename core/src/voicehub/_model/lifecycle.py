"""Which backend a model is tied to, and when that may change."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self, cast

from voicehub._adapter import Target
from voicehub._config.backend import LLMBackendConfig, backend_settings
from voicehub._config.generation import TTSOptimizationConfig
from voicehub._config.names import LLMBackend, LLMBackendTransport
from voicehub._dispatch.session import Session
from voicehub._model.saved import save
from voicehub._registry.lookup import get_family, get_llm_backend_support
from voicehub._registry.records import LLMBackendSupport
from voicehub._tokens.adapter import TokenAdapter
from voicehub._tokens.request import LanguageModel
from voicehub.errors import InvalidInputError, LLMBackendCompatibilityError, OptionalDependencyError


def _located(name: str) -> str:
    """A local folder's absolute path, which outlasts a change of directory; else the name."""
    return str(Path(name).absolute()) if os.access(name, os.F_OK) else name


class Lifecycle:
    def __init__(
        self, checkpoint: str, model_type: str, device: str = "auto", codec: str | None = None
    ) -> None:
        self.checkpoint, self.model_type, self.device = checkpoint, model_type, device
        self._location = _located(checkpoint)
        #: A token family's `codec_name_or_path`, if one was given.
        self.codec = codec and _located(codec)
        self._trained = False
        self._optimization: TTSOptimizationConfig | None = None
        self._lock = threading.RLock()
        self._session: Session | None = None

    def _bind(self, config: LLMBackendConfig) -> Session:
        language_model = None
        records = get_family(self.model_type).records
        tokens = [r for r in records if r.default_transport is LLMBackendTransport.TOKENS]
        if config.backend is LLMBackend.NATIVE and tokens:
            # Any token family is native too, with the same adapter around a local model.
            support = replace(tokens[0], backend=config.backend, engine="the native backend")
            transport, language_model = support.default_transport, self._new_language_model()
        else:
            support, transport = get_llm_backend_support(
                self.model_type, config.backend, transport=config.transport
            )
        if self.codec and transport is not LLMBackendTransport.TOKENS:
            raise LLMBackendCompatibilityError(f"{support.label} would ignore codec_name_or_path.")
        config = replace(config, transport=transport, model=config.model or self.checkpoint)
        self._session = Session(
            Target(
                self.checkpoint,
                support,
                config,
                self.device,
                self._location,
                self.codec,
                language_model,
            )
        )
        return self._session

    def _new_language_model(self) -> LanguageModel:
        from voicehub._registry.hooks import plugin_manager

        model: LanguageModel | None = plugin_manager().hook.voicehub_language_model(
            checkpoint=self._location,
            device=self.device,
            optimization=self._optimization or TTSOptimizationConfig(),
        )
        if model is None:
            raise OptionalDependencyError(
                f"To run {self.model_type} in this process, install VoiceHub's transformers "
                "package. Or name a backend and its endpoint."
            )
        return model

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
                if resolved == LLMBackendConfig(LLMBackend.NATIVE):
                    return self
            self._require_idle("replace")
            if self.is_loaded:
                raise RuntimeError("Select the LLM backend before loading or using the model.")
            if self._optimization and resolved.backend is not LLMBackend.NATIVE:
                raise RuntimeError(
                    "An external backend cannot be combined with an optimization config."
                )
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

    def _native_model(self, action: str, remedy: str) -> LanguageModel:
        if self._external():
            raise RuntimeError(f"A model on an external backend cannot {action}. {remedy}")
        if (model := self._bound().adapter.target.language_model) is None:
            raise LLMBackendCompatibilityError(f"{self.support.label} cannot {action}.")
        return model

    def set_inference_strategy(self, strategy: str | None) -> Self:
        if strategy not in (None, "eager"):
            self._native_model("use an inference strategy other than eager", "Tune the engine.")
            raise InvalidInputError("The only strategy is eager. See TTSOptimizationConfig.")
        return self

    def set_optimization_config(
        self, config: TTSOptimizationConfig | Mapping[str, Any] | None
    ) -> Self:
        """Choose how the native backend runs the language model, before it is loaded."""
        with self._lock:
            self._native_model("take an optimization config", "Set those options in the engine.")
            if self.is_loaded or self._bound().active:
                raise RuntimeError("Set the optimization config before loading or using the model.")
            self._optimization = (
                TTSOptimizationConfig(**config) if isinstance(config, Mapping) else config
            )
            self._bind(self._bound().config)
        return self

    def load_for_training(self) -> Any:
        """The language model, for a training loop. This model then speaks with its weights."""
        model = self._native_model("be loaded for training", "Tune a native one; serve its export.")
        self.load()
        self._trained = True
        return model.for_training()

    def export_native_pretrained(self, directory: str | os.PathLike[str]) -> Path:
        """Write the language model and its tokenizer as a checkpoint that the engines load."""
        model = self._native_model("export weights", "Pass include_native_export=False to save.")
        adapter = cast(TokenAdapter, self.load()._bound().adapter)
        return self._save(directory, partial(adapter.export, model))

    def save_pretrained(
        self, directory: str | os.PathLike[str], *, include_native_export: bool = True
    ) -> Path:
        """Write a folder that `from_pretrained` opens. Backend settings are never written."""
        if include_native_export:
            return self.export_native_pretrained(directory)
        if self._trained:
            self._bound().adapter.warn("saved only its checkpoint's name, and not the tuning.")
        return self._save(directory, None)

    def _save(
        self, directory: str | os.PathLike[str], export: Callable[[Path], None] | None
    ) -> Path:
        facts = {"model_type": self.model_type, "codec": self.codec}
        return save(
            Path(directory).expanduser(),
            export,
            checkpoint=None if export else self._location,
            **facts,
        )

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
