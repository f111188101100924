"""What HTTP and WebSocket callers have in common."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping, MutableMapping
from typing import Any

from pydantic_core import from_json

from voicehub_server.errors import GatewayError

Scope = MutableMapping[str, Any]
Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]


class Caller:
    """The other end. One that stalls would hold a slot for ever, so each wait is bounded."""

    def __init__(self, scope: Scope, receive: Receive, send: Send, idle_seconds: float) -> None:
        self.scope, self.receive, self._send = scope, receive, send
        self.idle_seconds = idle_seconds
        self.headers: dict[bytes, bytes] = dict(scope["headers"])
        self.address: str = (scope.get("server") or [""])[0]
        path: str = scope["path"].removeprefix(scope.get("root_path", ""))
        self.path = path.rstrip("/") or "/"
        #: Whether there is no use in sending more.
        self.gone = False
        self._plays_until = 0.0

    def will_play(self, seconds: float) -> None:
        """A caller who reads only as fast as it plays this audio has not stalled."""
        self._plays_until = max(self._plays_until, time.monotonic()) + seconds

    async def send(self, message: Message) -> None:
        if self.gone:
            return
        unplayed = max(self._plays_until - time.monotonic(), 0)
        try:
            async with asyncio.timeout(unplayed + self.idle_seconds):
                await self._send(message)
        except TimeoutError:
            self.gone = True
            raise GatewayError(408, "The caller stopped reading.") from None
        except OSError:
            raise self.hung_up() from None

    def hung_up(self) -> GatewayError:
        self.gone = True
        return GatewayError(499, "The caller hung up.")


def encoded(headers: Mapping[str, str]) -> list[tuple[bytes, bytes]]:
    lowered = {name.lower(): value for name, value in headers.items()}
    return [(name.encode(), value.encode()) for name, value in lowered.items()]


def json_object(data: bytes | bytearray | str) -> dict[str, Any]:
    """pydantic's parser bounds the nesting, and refuses NaN and broken Unicode."""
    data = data if isinstance(data, str) else data.removeprefix(b"\xef\xbb\xbf")
    try:
        value = from_json(data, allow_inf_nan=False, cache_strings="keys")
    except ValueError as error:
        raise GatewayError(400, f"This is not JSON in UTF-8: {error}.") from None
    if not isinstance(value, dict):
        raise GatewayError(400, "The JSON must be an object.")
    return value
