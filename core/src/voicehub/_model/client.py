"""Requests to an engine without keeping a model."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from voicehub._adapter import Adapter, Query, Target
from voicehub._config.backend import LLMBackendConfig
from voicehub._dispatch.session import Session
from voicehub._dispatch.threads import run_blocking
from voicehub._model.auto import AutoModelForTextToSpeech
from voicehub._model.model import TTSModel
from voicehub._model.output import TTSOutput
from voicehub._tokens.adapter import token_record
from voicehub._tokens.engines import ENGINES, TokenReader
from voicehub._tokens.request import TokenGenerationRequest, TokenGenerationResult
from voicehub.errors import LLMBackendCompatibilityError, LLMBackendRequestError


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

    def close(self) -> None:
        for model in self._models.values():
            model.close()
        if "_session" in vars(self):
            self._session.close()

    @cached_property
    def _session(self) -> Session:
        if self.config.backend not in ENGINES:
            raise LLMBackendCompatibilityError(f"{self.config.backend} has no token route.")
        record = token_record("tokens", self.config.backend, "any", adapter=Adapter)
        return Session(Target(self.config.model or "", record, self.config))

    def generate_tokens(self, request: TokenGenerationRequest) -> TokenGenerationResult:
        """One completion. The vocabulary is not known here, and an id outside it kills SGLang."""
        session, engine = self._session, ENGINES[self.config.backend]
        query = Query(engine.path, "POST", engine.body(request, self.config) | {"stream": False})
        reader = TokenReader(engine, {})
        try:
            ids = tuple(reader.read(run_blocking(session.ask(query))))
        except LLMBackendRequestError as error:
            raise session.scrub(error) from None
        return TokenGenerationResult(
            ids, reader.finish_reason, len(request.prompt_token_ids), len(ids)
        )
