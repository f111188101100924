"""What upstream VoiceHub's models also do: training, export and inference strategies."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self

from voicehub._config.generation import TTSOptimizationConfig
from voicehub._contract.tokens import LanguageModel
from voicehub._files import Inputs
from voicehub._model.lifecycle import Lifecycle
from voicehub._model.saved import save
from voicehub.errors import InvalidInputError, LLMBackendCompatibilityError


class Trainable(Lifecycle):
    def _native_model(self, action: str, remedy: str) -> LanguageModel:
        if self._external():
            raise RuntimeError(f"A model on an external backend cannot {action}. {remedy}")
        if (model := self._bound().adapter.target.language_model) is None:
            raise LLMBackendCompatibilityError(f"{self.support.label} cannot {action}.")
        return model

    def set_inference_strategy(self, strategy: str | None) -> Self:
        """Accept `eager`, the only strategy there is, and refuse any other."""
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
        return self.load()._save(directory, model.export)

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
        folder, checkpoint = Path(directory).expanduser(), None if export else self._location
        facts = {"checkpoint": checkpoint, "model_type": self.model_type, "codec": self.codec}
        return save(folder, Inputs(f"{self._location}/config.json"), export, **facts)
