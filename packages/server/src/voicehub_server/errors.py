"""Turns any failure into an HTTP status and a message that is safe to show to a caller."""

import logging
import re
from collections.abc import Iterable, Mapping
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.websockets import WebSocketDisconnect

from voicehub import (
    InvalidInputError,
    LLMBackendCompatibilityError,
    LLMBackendRequestError,
    LLMBackendTimeoutError,
    VoiceHubError,
    WrongWordsError,
)
from voicehub_text import UnreadableTextError

log = logging.getLogger("voicehub.server")

_KINDS = {
    401: ("authentication_error", "invalid_api_key"),
    403: ("permission_error", "forbidden"),
    404: ("invalid_request_error", "not_found"),
    405: ("invalid_request_error", "method_not_allowed"),
    408: ("invalid_request_error", "caller_timeout"),
    409: ("invalid_request_error", "already_exists"),
    413: ("invalid_request_error", "too_large"),
    429: ("rate_limit_error", "queue_full"),
    499: ("invalid_request_error", "hung_up"),
    500: ("server_error", "internal_error"),
    502: ("server_error", "engine_failed"),
    503: ("server_error", "unavailable"),
    504: ("server_error", "engine_timeout"),
}
# Engine statuses that blame the request. Others, such as 401, are the operator's problem.
_CALLERS_FAULT = (400, 413, 422)
# Tells OpenAI's clients that another try would have the engine speak in vain.
_NO_RETRY = {"x-should-retry": "false"}
_ADDRESSES = (
    r"\b[a-z][a-z0-9+.-]*://[^\s'\"]*[^\s'\".,:;)]",
    r"\b\d{1,3}(?:\.\d{1,3}){3}\b(?::\d+)?",
    r"\[[0-9a-f]*:[0-9a-f:]+\](?::\d+)?",
    r"(?<![\w:])(?:(?:[0-9a-f]+:){7}|[0-9a-f:]*::[0-9a-f:]*)[0-9a-f]+\b",
    r"\b[a-z][\w.-]*:\d{2,5}\b",
    r"(?<![\w/])~?(?:/[\w.@+-]*\w){2,}|\b[a-z]:\\[^\s'\"]+",  # paths
)


class GatewayError(VoiceHubError):
    """An error that is sent to the caller as it is.

    Args:
        status: The HTTP status.
        message: The text that the caller sees.
        param: The request's field at fault, if there is one.
        headers: Added to the HTTP response.
    """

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
        """The error as a JSON object in OpenAI's shape."""
        error = {"message": str(self), "type": self.type, "param": self.param, "code": self.code}
        return {"error": error}

    def rename(self, names: Mapping[str, str]) -> None:
        """Replace option names with the caller's own field names, in `param` and the message."""
        self.param = names.get(self.param or "", self.param)
        if self.status == 400:
            self.args = (re.sub(r"\w+", lambda word: names.get(word[0], word[0]), str(self)),)


class CheckerError(GatewayError):
    """The checker or the aligner could not listen. The engine is well, and no other would help."""

    def __init__(self) -> None:
        problem = "The speech could not be checked or timed: the checker failed, or has no model."
        super().__init__(503, f"{problem} The gateway's log says why.", headers=_NO_RETRY)
        self.code = "checker_failed"


def hung_up() -> GatewayError:
    """The error for a caller that closed its connection. Only the log and the metrics see it."""
    return GatewayError(499, "The caller hung up.")


def release(error: BaseException | None) -> None:
    """Let go of the frames of an error that has been answered, and of the request in them.

    A frame that holds its own error makes a cycle, which would keep a body until a full collection.
    """
    if error and error.__traceback__:
        error.__traceback__ = None
        release(error.__cause__)
        release(error.__context__)


def quoted(value: object) -> str:
    """A caller's value, short enough for a message."""
    text = repr(value[:80] if isinstance(value, str) else value)
    return text if len(text) <= 80 else f"{text[:77]}..."


class Explainer:
    """Turns exceptions into `GatewayError`s that show no engine's address and no file's path.

    The core has already removed the engines' keys.
    """

    def __init__(self, hosts: Iterable[str]) -> None:
        # A one-word host, such as "engine", is hidden only in quotes: it may be an ordinary word.
        named = (re.escape(host if re.search("[.:]", host) else f"'{host}'") for host in hosts)
        self._private = re.compile("|".join([*_ADDRESSES, *named]), re.IGNORECASE)

    def __call__(self, error: Exception) -> GatewayError:
        """The error for the caller. Its `__cause__` is the original, for the log."""
        if isinstance(error, GatewayError):
            return error
        explained = self._translate(error)
        explained.__cause__ = error
        return explained

    def redact(self, message: str) -> str:
        """A message, cut short if long, with addresses and paths hidden."""
        return self._private.sub("<hidden>", message[:2000])

    def _translate(self, error: Exception) -> GatewayError:
        if isinstance(error, ClientDisconnect | WebSocketDisconnect):
            return hung_up()
        if isinstance(error, HTTPException):
            return GatewayError(error.status_code, error.detail, headers=error.headers)
        if isinstance(error, UnreadableTextError):  # uncut: it quotes only the caller's own text
            return GatewayError(400, str(error), error.option)
        if isinstance(error, OSError):
            return GatewayError(502, "The gateway could not read a file. Its log says which.")
        if not isinstance(error, VoiceHubError):
            log.error("Unexpected failure", exc_info=error)
            return GatewayError(500, "The gateway failed. Its log says why.")
        # It has had its retakes, and with a seed each of an SDK's tries would be the same take.
        headers = _NO_RETRY if isinstance(error, WrongWordsError) else None
        return GatewayError(_status(error), self.redact(str(error)), error.option, headers=headers)


def blames_caller(error: VoiceHubError) -> bool:
    """Whether the request was at fault, and not the engine."""
    return _status(error) < 500


def _status(error: VoiceHubError) -> int:
    if isinstance(error, InvalidInputError | LLMBackendCompatibilityError):
        return 400
    if isinstance(error, LLMBackendRequestError):
        if isinstance(error, LLMBackendTimeoutError) or error.status_code == 504:
            return 504
        if error.status_code in _CALLERS_FAULT:
            return 400
    return 502
