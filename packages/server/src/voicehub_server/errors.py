"""From any failure to a status, and to words that a caller may see."""

import logging
import re
from collections.abc import Iterable, Mapping
from typing import Any

from voicehub import (
    InvalidInputError,
    LLMBackendCompatibilityError,
    LLMBackendRequestError,
    LLMBackendTimeoutError,
    VoiceHubError,
)

log = logging.getLogger("voicehub.server")

_KINDS = {
    401: ("authentication_error", "invalid_api_key"),
    403: ("permission_error", "forbidden"),
    404: ("invalid_request_error", "not_found"),
    405: ("invalid_request_error", "method_not_allowed"),
    408: ("invalid_request_error", "caller_timeout"),
    413: ("invalid_request_error", "too_large"),
    429: ("rate_limit_error", "queue_full"),
    499: ("invalid_request_error", "hung_up"),
    500: ("server_error", "internal_error"),
    502: ("server_error", "engine_failed"),
    503: ("server_error", "unavailable"),
    504: ("server_error", "engine_timeout"),
}
# An engine's verdicts on the request itself. Its others, such as 401, are not the caller's fault.
_CALLERS_FAULT = (400, 413, 422)
_ADDRESSES = (
    r"\b[a-z][a-z0-9+.-]*://[^\s'\"]*[^\s'\".,:;)]",
    r"\b\d{1,3}(?:\.\d{1,3}){3}\b(?::\d+)?",
    r"\[[0-9a-f]*:[0-9a-f:]+\](?::\d+)?",
    r"(?<![\w:])(?:(?:[0-9a-f]+:){7}|[0-9a-f:]*::[0-9a-f:]*)[0-9a-f]+\b",
    r"\b[a-z][\w.-]*:\d{2,5}\b",
    r"(?<![\w/])~?(?:/[\w.@+-]*\w){2,}|\b[a-z]:\\[^\s'\"]+",  # paths
)


class GatewayError(VoiceHubError):
    """A refusal or failure, with the status and the very words that the caller gets."""

    def __init__(
        self,
        status: int,
        message: str,
        param: str | None = None,
        *,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(message)
        self.status, self.param, self.headers = status, param, dict(headers or {})
        self.type, self.code = _KINDS.get(status, ("invalid_request_error", "invalid_request"))

    def to_dict(self) -> dict[str, Any]:
        """In OpenAI's shape."""
        error = {"message": str(self), "type": self.type, "param": self.param, "code": self.code}
        return {"error": error}


def quoted(value: object) -> str:
    """A caller's value, short enough for a message."""
    text = repr(value[:80] if isinstance(value, str) else value)
    return text if len(text) <= 80 else f"{text[:77]}..."


class Explainer:
    """Errors of the core, less the engines' addresses and any path. It hides their keys itself."""

    def __init__(self, hosts: Iterable[str]) -> None:
        # A host of one word, such as "engine", is also a word of many messages.
        named = (re.escape(host if re.search("[.:]", host) else f"'{host}'") for host in hosts)
        self._private = re.compile("|".join([*_ADDRESSES, *named]), re.IGNORECASE)

    def __call__(self, error: Exception) -> GatewayError:
        if isinstance(error, GatewayError):
            return error
        if isinstance(error, OSError):
            return GatewayError(502, "The gateway could not read a file. Its log says which.")
        if not isinstance(error, VoiceHubError):
            log.error("Unexpected failure", exc_info=error)
            return GatewayError(500, "The gateway failed. Its log says why.")
        message = self._private.sub("<hidden>", str(error)[:2000])
        return GatewayError(_status(error), message, error.option)


def _status(error: VoiceHubError) -> int:
    if isinstance(error, InvalidInputError | LLMBackendCompatibilityError):
        return 400
    if isinstance(error, LLMBackendRequestError):
        if isinstance(error, LLMBackendTimeoutError) or error.status_code == 504:
            return 504
        if error.status_code in _CALLERS_FAULT:
            return 400
    return 502
