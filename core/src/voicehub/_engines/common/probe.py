"""Asking what an engine serves, and the command that would start the right one."""

import shlex
from collections.abc import Generator
from typing import Any
from urllib.parse import urlsplit

from voicehub._config.backend import LLMBackendConfig
from voicehub._contract.adapter import Target
from voicehub._contract.messages import EngineInfo, Query
from voicehub._hints import listing

#: The backend for each `owned_by` in a list of models.
_OWNERS = {"vllm": "vllm", "sglang": "sglang", "sglang-omni": "sglang"}


def probe(config: LLMBackendConfig) -> Generator[Query, Any, EngineInfo]:
    answer = yield Query("/v1/models")
    cards = answer.get("data") if isinstance(answer, dict) else None
    cards = [card for card in cards if isinstance(card, dict)] if isinstance(cards, list) else []
    models = tuple(str(card.get("id")) for card in cards)
    owner = str(cards[0].get("owned_by", "unknown")) if cards else "unknown"
    problems, backend = [], _OWNERS.get(owner)
    if config.model not in models:
        problems.append(f"It does not serve {config.model}. It serves: {listing(models)}.")
    if backend not in (None, config.backend) and config.backend in _OWNERS.values():
        problems.append(f"It is another engine: use the backend {backend}.")
    return EngineInfo(owner, models, tuple(problems), backend)


def launch_command(template: str, target: Target, name_flag: str = "--served-model-name") -> str:
    url = urlsplit(target.config.endpoint or "")
    local = url.hostname in ("127.0.0.1", "localhost", "::1")
    host, port = url.hostname if local else "0.0.0.0", url.port or 8000
    command = template.format(checkpoint=shlex.quote(target.checkpoint), host=host, port=port)
    name = target.config.model or target.checkpoint
    return command if name == target.checkpoint else f"{command} {name_flag} {shlex.quote(name)}"
