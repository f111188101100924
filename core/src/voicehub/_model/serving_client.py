"""Upstream VoiceHub's client, which asks an engine by model type."""

from collections.abc import Mapping
from typing import Any

from voicehub._config.backend import LLMBackendConfig, secrets_of
from voicehub._contract.messages import Query
from voicehub._contract.tokens import TokenGenerationRequest, TokenGenerationResult
from voicehub._dispatch.http import HttpClient
from voicehub._dispatch.threads import run_blocking
from voicehub._engines.speech.adapter import SpeechAdapter
from voicehub._engines.tokens.engines import ENGINES, TokenReader
from voicehub._model.model import TTSModel
from voicehub._model.output import TTSOutput
from voicehub._registry.lookup import get_family
from voicehub._security.redaction import scrub
from voicehub.errors import LLMBackendCompatibilityError, LLMBackendRequestError


class LLMServingClient:
    """One engine, asked by model type. It applies the same schema and checks as a model."""

    def __init__(self, config: LLMBackendConfig) -> None:
        self.config = config
        self._models: dict[tuple[str, int | None], TTSModel] = {}
        self._http = HttpClient(config)

    def synthesize(
        self, model_type: str, inputs: Mapping[str, Any], *, default_sample_rate: int | None = None
    ) -> TTSOutput:
        """`inputs` holds `text` and any options. The rate is that of raw PCM which states none."""
        if (key := (model_type, default_sample_rate)) not in self._models:
            family = get_family(model_type, self.config.backend)
            checkpoint = self.config.model or family.default_checkpoint or ""
            model = TTSModel(checkpoint, family.model_type)
            if isinstance(adapter := model._bind(self.config).adapter, SpeechAdapter):
                adapter._assumed_rate = default_sample_rate
            self._models[key] = model
        return self._models[key].generate(**{"text": "", **inputs})

    def close(self) -> None:
        """Close its connections."""
        for model in self._models.values():
            model.close()
        self._http.connections.close()

    def generate_tokens(self, request: TokenGenerationRequest) -> TokenGenerationResult:
        """One completion. The vocabulary is not known here, and an id outside it kills SGLang."""
        if (engine := ENGINES.get(self.config.backend)) is None:
            raise LLMBackendCompatibilityError(f"{self.config.backend} has no token route.")
        if self.config.backend == "sglang" and request.repetition_penalty > 2:
            raise LLMBackendCompatibilityError("SGLang takes a repetition_penalty of 2 at most.")
        query = Query(engine.path, "POST", engine.body(request, self.config) | {"stream": False})
        reader = TokenReader(engine, {})
        try:
            ids = reader.read(run_blocking(self._http.ask(query)))
        except LLMBackendRequestError as error:
            raise scrub(error, secrets_of(self.config)) from None
        counts = len(request.prompt_token_ids), len(ids)
        return TokenGenerationResult(ids, reader.finish_reason, *counts)
