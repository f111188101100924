"""Which backend a model is tied to, and when that may change."""

import os
import pkgutil
import threading
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn, Self

from voicehub._config.backend import LLMBackendConfig, backend_settings
from voicehub._config.generation import TTSGenerationConfig, TTSOptimizationConfig
from voicehub._config.names import LLMBackend, LLMBackendTransport
from voicehub._contract.adapter import Adapter, Target
from voicehub._contract.tokens import LanguageModel
from voicehub._dispatch.backend import BoundBackend
from voicehub._engines.speech.adapter import SpeechAdapter
from voicehub._plugins.hooks import plugin_manager
from voicehub._registry.lookup import get_family, get_llm_backend_support, require_extra
from voicehub._registry.records import LLMBackendSupport
from voicehub._security.settings import checked_endpoint
from voicehub.errors import (
    InvalidInputError,
    LLMBackendCompatibilityError,
    OptionalDependencyError,
    PluginError,
)


def _located(name: str) -> str:
    """A local folder's absolute path, which outlasts a change of directory; else the name."""
    return str(Path(name).absolute()) if os.access(name, os.F_OK) else name


def _adapter_class(target: Target) -> type[Adapter]:
    support = target.support
    if support.adapter is None and target.config.transport == "tokens":
        raise LLMBackendCompatibilityError(
            f"{support.label} has no adapter. The tokens transport needs one for its codec."
        )
    adapter = support.adapter or SpeechAdapter
    try:
        return pkgutil.resolve_name(adapter) if isinstance(adapter, str) else adapter
    except (Exception, SystemExit) as error:
        raise PluginError(f"The adapter of {support.label} failed to load: {error!r}") from error


class Lifecycle:
    def __init__(
        self, checkpoint: str, model_type: str, device: str = "auto", codec: str | None = None
    ) -> None:
        self.checkpoint, self.model_type, self.device = checkpoint, model_type, device
        self._location = _located(checkpoint)
        #: A token family's `codec_name_or_path`, if one was given.
        self.codec = codec and _located(codec)
        #: The weakest defaults. Those that the pairing does not take are left out, with a warning.
        self.generation_config = TTSGenerationConfig()
        #: Defaults from a config file, which are checked like a call's own options.
        self.options: Mapping[str, Any] = {}
        self.settings: Mapping[str, Any] = {}
        self._config_path: Path | None = None
        self._optimization: TTSOptimizationConfig | None = None
        self._lock, self._trained = threading.RLock(), False
        self._backend: BoundBackend | None = None

    def _bind(self, config: LLMBackendConfig) -> BoundBackend:
        language_model, settings = None, dict(self.settings)
        records = get_family(self.model_type).records
        tokens = [r for r in records if r.default_transport is LLMBackendTransport.TOKENS]
        if config.backend is LLMBackend.NATIVE and tokens:
            # Any token family is native too, with the same adapter around a local model.
            support = replace(tokens[0], backend=config.backend, engine="the native backend")
            transport = support.default_transport
            language_model = self._new_language_model(settings.pop("dtype", None))
        else:
            support, transport = get_llm_backend_support(
                self.model_type, config.backend, transport=config.transport
            )
        require_extra(support)
        if self.codec and transport is not LLMBackendTransport.TOKENS:
            raise LLMBackendCompatibilityError(f"{support.label} would ignore codec_name_or_path.")
        if config.endpoint:
            checked_endpoint(config.endpoint, support.schemes)
        config = replace(config, transport=transport, model=config.model or self.checkpoint or None)
        place = self.device, self._location, self.codec
        target = Target(self.checkpoint, support, config, *place, language_model, settings)
        self._backend = BoundBackend(_adapter_class(target)(target))
        return self._backend

    def _new_language_model(self, dtype: str | None) -> LanguageModel:
        asked = self._optimization or TTSOptimizationConfig()
        if dtype and asked.dtype:
            raise InvalidInputError("Give dtype by itself or in the optimization config, not both.")
        model: LanguageModel | None = plugin_manager().hook.voicehub_language_model(
            checkpoint=self._location,
            device=self.device,
            optimization=replace(asked, dtype=dtype or asked.dtype),
            revision=self.settings.get("revision"),
        )
        if model is None:
            raise OptionalDependencyError(
                f"To run {self.model_type} in this process, install VoiceHub's transformers "
                "package. Or name a backend and its endpoint."
            )
        return model

    def _bound(self) -> BoundBackend:
        """The backend; if none was chosen, the native one or an error that lists others."""
        with self._lock:
            return self._backend or self._bind(LLMBackendConfig(LLMBackend.NATIVE))

    def _external(self) -> BoundBackend | None:
        bound = self._backend
        return bound if bound and bound.config.backend is not LLMBackend.NATIVE else None

    @property
    def support(self) -> LLMBackendSupport:
        """The capability record of the pairing in use."""
        return self._bound().support

    @property
    def llm_backend_config(self) -> LLMBackendConfig | None:
        """The external backend's settings; None for the native one."""
        return bound.config if (bound := self._external()) else None

    @property
    def llm_backend(self) -> LLMBackend:
        """Where the model runs."""
        return config.backend if (config := self.llm_backend_config) else LLMBackend.NATIVE

    @property
    def llm_backend_transport(self) -> LLMBackendTransport:
        """What the external backend gives back; `auto` for the native one."""
        return config.transport if (config := self.llm_backend_config) else LLMBackendTransport.AUTO

    @property
    def uses_llm_speech_backend(self) -> bool:
        """Whether an engine gives it finished speech."""
        return self.llm_backend_transport is LLMBackendTransport.SPEECH

    @property
    def uses_llm_token_backend(self) -> bool:
        """Whether an engine gives it tokens, which are decoded here."""
        return self.llm_backend_transport is LLMBackendTransport.TOKENS

    @property
    def is_loaded(self) -> bool:
        """Whether it has been loaded or used."""
        return bool(self._backend and self._backend.loaded)

    @property
    def sample_rate(self) -> int | None:
        """The rate of the last reply; before that, the family's usual one, if it has one."""
        bound = self._backend
        return bound.sample_rate or bound.adapter.sample_rate if bound else None

    def load(self) -> Self:
        """Load what runs in this process. The first call does so anyway. Contacts no engine."""
        self._bound().load_now({})
        return self

    async def aload(self) -> Self:
        """`load`, on a thread that never keeps Python from exiting for a whole download."""
        await self._bound().load({})
        return self

    def unload(self) -> None:
        """Free what was loaded, unless it has been tuned. The next call loads it again."""
        with self._lock:
            if self._backend and not self._trained:
                self.close()
                self._bind(self._backend.config)  # calls in progress finish on the old one

    def set_llm_backend(
        self,
        backend: str,
        config: LLMBackendConfig | Mapping[str, Any] | None = None,
        **fields: Any,
    ) -> Self:
        """Choose the backend, before the model is loaded or used."""
        if config is not None and fields:
            raise InvalidInputError("Give the settings as config or as keywords, not both.")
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
                raise RuntimeError("An external backend takes no optimization config.")
            self._bind(resolved)
        return self

    def clear_llm_backend(self) -> LLMBackendConfig | None:
        """Detach the external backend, and return its config."""
        with self._lock:
            if (bound := self._external()) is None:
                return None
            self._require_idle("clear")
            if self.uses_llm_token_backend and bound.loaded:
                raise RuntimeError(
                    "Cannot detach a token backend once its tokenizer and codec are loaded. "
                    "Create a new native model."
                )
            self._backend = None
        bound.close()
        return bound.config

    def _require_idle(self, action: str) -> None:
        if self._backend and self._backend.active:
            raise RuntimeError(f"Cannot {action} the LLM backend while requests are active.")

    def close(self) -> None:
        """Close the model's connections. Using it again opens new ones."""
        if self._backend:
            self._backend.close()

    async def aclose(self) -> None:
        """`close`, for async code."""
        if self._backend:
            await self._backend.aclose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def __copy__(self) -> Self:
        vars(copy := object.__new__(type(self))).update(vars(self))
        return copy

    def __getstate__(self) -> NoReturn:
        raise TypeError(
            "A model holds connections and keys, so it cannot be pickled or deep-copied. Share it "
            "between threads, and call from_pretrained in each process."
        )

    def __repr__(self) -> str:
        pairing = f"{self.model_type} on {self.llm_backend}"
        return f"<{type(self).__name__} {self.checkpoint!r}: {pairing}>"
