"""The token routes of vLLM and SGLang."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from voicehub._config.backend import LLMBackendConfig
from voicehub._contract.tokens import TokenGenerationRequest
from voicehub._engines.common.sse import EventParser
from voicehub._security.redaction import reason_of
from voicehub._security.strict_json import json_object
from voicehub.errors import CutReplyError, GarbledSpeechError, LLMBackendRequestError

Body = dict[str, Any]

SAMPLING = ("temperature", "top_p", "top_k", "min_p", "repetition_penalty", "seed")
_OPTIONS = {name: name for name in (*SAMPLING, "max_new_tokens")}
_OPTIONS |= {"max_tokens": "max_new_tokens", "sampling_seed": "seed"}


def _sampling(request: TokenGenerationRequest) -> Body:
    # All of them, always: an engine would fill the rest from the checkpoint's own defaults.
    return {
        "temperature": request.temperature,
        "top_p": request.top_p or 1.0,
        "top_k": request.top_k or -1,
        "min_p": request.min_p or 0.0,
        "repetition_penalty": request.repetition_penalty,
        "stop_token_ids": list(request.stop_token_ids),
        "skip_special_tokens": False,
    }


def _vllm_body(request: TokenGenerationRequest, config: LLMBackendConfig) -> Body:
    return {
        **config.extra_body,
        **_sampling(request),
        **({} if request.seed is None else {"seed": request.seed}),
        **({"model": config.model} if config.model else {}),  # else the one that it serves
        "prompt": list(request.prompt_token_ids),
        "max_tokens": request.max_new_tokens,
        "return_token_ids": True,
    }


def _sglang_body(request: TokenGenerationRequest, config: LLMBackendConfig) -> Body:
    sampling = {
        **config.extra_body.get("sampling_params", {}),
        **_sampling(request),
        **({} if request.seed is None else {"sampling_seed": request.seed}),
        "max_new_tokens": request.max_new_tokens,
    }
    ids = list(request.prompt_token_ids)
    return {**config.extra_body, "input_ids": ids, "sampling_params": sampling}


def _vllm_step(message: Body, seen: int) -> tuple[Any, Any]:
    if message["choices"] == []:  # the usage, which comes alone
        return [], None
    choice = {"token_ids": message["choices"][0].get("output_token_ids"), **message["choices"][0]}
    if choice.get("token_ids") is None and (choice.get("text") or not seen):
        raise LLMBackendRequestError("The reply has no token_ids. Is this a recent vLLM?")
    return choice.get("token_ids") or [], choice.get("finish_reason")


def _sglang_step(message: Body, seen: int) -> tuple[Any, Any]:
    meta = message.get("meta_info") or {}
    ids: Any = message.get("output_ids", message.get("token_ids", meta.get("output_token_ids")))
    finish = meta.get("finish_reason")
    if isinstance(finish, dict):
        if finish.get("type") == "abort":
            raise LLMBackendRequestError(f"The engine gave up: {reason_of(finish)}")
        if finish.get("matched") == "NaN happened":  # which it reports as a clean stop
            raise GarbledSpeechError("The engine's sampler met a NaN, and stopped early.")
        finish = finish.get("type")
    # A stream repeats every id so far, unless the server was told to send only the new ones.
    total = meta.get("completion_tokens", len(ids))
    if total < seen or total not in (len(ids), seen + len(ids)):
        raise LLMBackendRequestError(f"Tokens were lost: the engine counts {total}, after {seen}.")
    return ids[len(ids) - (total - seen) :], finish


@dataclass(frozen=True)
class TokenEngine:
    name: str
    path: str
    body: Callable[[TokenGenerationRequest, LLMBackendConfig], Body]
    #: From a message and the count of ids so far, to its new ids and any finish reason.
    step: Callable[[Body, int], tuple[Any, Any]]
    install: str
    context_flag: str
    launch: str
    #: Why a seed may do nothing.
    seed_caveat: str | None = None

    def presets(self, extra_body: Mapping[str, Any]) -> Body:
        """The fields of `extra_body` that are sampling options, which a call may override."""
        fields = {**extra_body, **extra_body.get("sampling_params", {})}
        return {_OPTIONS[name]: value for name, value in fields.items() if name in _OPTIONS}


ENGINES = {
    "vllm": TokenEngine(
        "vLLM OpenAI completions",
        "/v1/completions",
        _vllm_body,
        _vllm_step,
        "uv pip install vllm==0.30.0",
        "--max-model-len",
        "vllm serve {checkpoint} --host {host} --port {port} --generation-config vllm",
    ),
    "sglang": TokenEngine(
        "SGLang token-in/token-out server",
        "/generate",
        _sglang_body,
        _sglang_step,
        "uv pip install sglang==0.5.23",
        "--context-length",
        "python -m sglang.launch_server --model-path {checkpoint} --host {host} --port {port} "
        "--skip-tokenizer-init",
        "ignores seed unless it was started with --enable-deterministic-inference.",
    ),
}


def context_length_in(message: str) -> int | None:
    """The context length that an engine names when it refuses a request as too long."""
    found = re.search(r"(?:context length (?:is |of |\()|max_model_len=(?:\w+=)?)(\d+)", message)
    return int(found[1]) if found else None


class TokenReader:
    """The ids in one reply, whole or streamed, in reads of any size."""

    def __init__(self, engine: TokenEngine, headers: Mapping[str, str]) -> None:
        self._engine, self._body = engine, bytearray()
        self._events = EventParser() if "event-stream" in headers.get("content-type", "") else None
        self._count = 0
        self.finish_reason: str | None = None

    def feed(self, data: bytes) -> Iterator[int]:
        if self._events is None:
            self._body += data
        for message in self._events.feed(data) if self._events else ():
            yield from self._ids(message)

    def finish(self) -> Iterator[int]:
        for message in self._events.finish() if self._events else [bytes(self._body)]:
            yield from self._ids(message)
        if self.finish_reason is None:
            raise CutReplyError("The reply was cut: it has no finish reason.", retry_after=0)

    def _ids(self, data: bytes) -> list[int]:
        return [] if data.strip() == b"[DONE]" else self.read(json_object(data))

    def read(self, message: Body) -> list[int]:
        try:
            if message.get("error") or message.get("object") == "error":
                raise LLMBackendRequestError(f"The engine failed: {reason_of(message)}")
            ids, finish = self._engine.step(message, self._count)
            if not all(type(token) is int and 0 <= token < 2**63 for token in ids):
                raise TypeError
        except (LookupError, TypeError, AttributeError):
            problem = f"The reply is not that of a {self._engine.name}."
            raise LLMBackendRequestError(problem) from None
        self._count += len(ids)
        self.finish_reason = finish or self.finish_reason
        return list(ids)
