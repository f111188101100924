"""Requests to an engine without keeping a model."""

from collections.abc import Mapping
from typing import Any

from voicehub._config.backend import LLMBackendConfig
from voicehub._model.auto import AutoModelForTextToSpeech
from voicehub._model.model import TTSModel
from voicehub._model.output import TTSOutput


class LLMServingClient:
    """One engine, asked by model type. It applies the same schema and checks as a model."""

    def __init__(self, config: LLMBackendConfig) -> None:
        self.config = config
        self._models: dict[str, TTSModel] = {}

    def synthesize(self, model_type: str, inputs: Mapping[str, Any]) -> TTSOutput:
        """`inputs` holds `text` and any options."""
        if model_type not in self._models:
            self._models[model_type] = AutoModelForTextToSpeech.from_pretrained(
                model_type=model_type, llm_backend_config=self.config
            )
        return self._models[model_type].generate(**{"text": "", **inputs})
