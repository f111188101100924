"""Queries to a server that no model is bound to."""

from dataclasses import replace
from typing import Any

from voicehub._config.backend import LLMBackendConfig
from voicehub._contract.messages import EngineInfo, Query
from voicehub._dispatch.http import HttpClient
from voicehub._dispatch.threads import run_blocking
from voicehub._engines.common.probe import probe


class EngineClient:
    """A blocking JSON client under the core's rules for secrets, proxies, limits and retries.

    `settings` are those of `LLMBackendConfig`, such as `api_key` and `timeout`.
    """

    def __init__(self, endpoint: str, **settings: Any) -> None:
        self._http = HttpClient(LLMBackendConfig("vllm", endpoint, **settings))  # any HTTP backend

    def ask(self, query: Query) -> Any:
        """The JSON answer. A passing failure is retried, so the query must be safe to repeat."""
        return run_blocking(self._http.ask(query, repeatable=True))

    def probe(self) -> EngineInfo:
        """Which engine answers, and the models that it serves."""
        engine = run_blocking(self._http.follow(probe(self._http.config)))
        return replace(engine, problems=())  # those compare it with a model

    def close(self) -> None:
        """Close its connections. Using it again opens new ones."""
        self._http.connections.close()
