"""An HTTP request, with the gateway's limits on its body."""

import asyncio
from typing import Any

from pydantic_core import from_json
from starlette import requests
from starlette.types import Message, Receive, Scope

from voicehub_server.errors import GatewayError
from voicehub_server.settings import Settings
from voicehub_server.speaking.caller import Caller

#: Twice the largest real request, which holds a speaker embedding.
_MOST_VALUES = 20_000


class Request(requests.Request):
    """Starlette's request: `path_params`, `query_params`, `headers`, `body()` and the rest.

    However the body is read, one over `max_body_bytes` is a 413, and one that takes longer than
    `idle_seconds` is a 408.

    Attributes:
        caller: Who sent it.
    """

    def __init__(self, scope: Scope, receive: Receive, settings: Settings, caller: Caller) -> None:
        self.caller = caller
        deadline = asyncio.get_running_loop().time() + settings.idle_seconds
        declared = int(dict(scope["headers"]).get(b"content-length", 0))
        size, limit = 0, settings.max_body_bytes

        async def receive_within_limits() -> Message:
            nonlocal size
            if declared <= limit:
                try:
                    async with asyncio.timeout_at(deadline):
                        message = await receive()
                except TimeoutError:
                    raise GatewayError(408, "The body took too long to arrive.") from None
                size += len(message.get("body", b""))
                if size <= limit:
                    return message
            raise GatewayError(413, f"The body is larger than the limit of {limit} bytes.")

        super().__init__(scope, receive_within_limits)

    async def json(self) -> dict[str, Any]:
        """The body's JSON object. An empty body gives `{}`, and anything else is a 400."""
        body = await self.body()
        return json_object(body) if body else {}


def json_object(data: bytes | str) -> dict[str, Any]:
    """Parse with pydantic, which limits nesting and refuses NaN and lone surrogates."""
    data = (data.encode() if isinstance(data, str) else data).removeprefix(b"\xef\xbb\xbf")
    if _has_too_many_values(data):
        raise GatewayError(400, f"The JSON holds more than the limit of {_MOST_VALUES} values.")
    try:
        value = from_json(data, allow_inf_nan=False, cache_strings="keys")
    except ValueError as error:
        raise GatewayError(400, f"This is not JSON in UTF-8: {error}.") from None
    if not isinstance(value, dict):
        raise GatewayError(400, "The JSON must be an object.")
    return value


def _has_too_many_values(data: bytes) -> bool:
    """Judged before parsing, since a value of two bytes takes a hundred once it is parsed.

    Each value follows a comma or an opening bracket that is outside the strings.
    """
    unescaped = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    # A value and its key have four quotes at most. Past that, the rest is counted whole.
    outside = b"".join(unescaped.split(b'"', 4 * _MOST_VALUES)[::2])
    return sum(map(outside.count, b",[{")) > _MOST_VALUES
