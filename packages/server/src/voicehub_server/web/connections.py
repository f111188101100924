"""uvicorn's connections, limited in number, in their pieces, and in how long they may idle."""

import asyncio
import json
import time
from collections.abc import Callable, Iterable
from typing import Any

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.frames import CloseCode, Frame

from voicehub_server.errors import GatewayError

# A connection that has been idle this long gives way to a new one when there is no room.
_GRACE_SECONDS = 1
# A body's chunks, or a message's frames. Each costs as much as thousands of its bytes do.
_MOST_PIECES = 32_768
_FULL = json.dumps(GatewayError(503, "The gateway has too many connections.").to_dict())
_REFUSAL = (
    "HTTP/1.1 503 Service Unavailable\r\ncontent-type: application/json\r\nretry-after: 1\r\n"
    f"connection: close\r\ncontent-length: {len(_FULL)}\r\n\r\n{_FULL}"
).encode()


class Connection(H11Protocol):
    """HTTP by h11, since httptools sets no limit on the size of headers.

    Args:
        most: Gives the limit on open connections, WebSockets included.
    """

    def __init__(self, most: Callable[[], int], **arguments: Any) -> None:
        super().__init__(**arguments)
        self._most = most
        self.idle_since = time.monotonic()
        self._chunks, self._parse = 0, self.conn.next_event
        self.conn.next_event = self._next_event  # type: ignore[method-assign]

    def _next_event(self) -> Any:
        event = self._parse()
        if isinstance(event, h11.Request):
            self._chunks = 0
        elif isinstance(event, h11.Data):
            self._chunks += event.chunk_end
            if self._chunks > _MOST_PIECES:
                if self.conn.our_state is h11.SEND_RESPONSE:
                    self.send_400_response(f"The body has over {_MOST_PIECES} chunks.")
                self.transport.close()
                return h11.NEED_DATA
        return event

    @property
    def is_idle(self) -> bool:
        """Whether no request is being answered. Some of one may have arrived."""
        return self.cycle is None or self.cycle.response_complete

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        """Past the limit, close the connection that has been idle longest, or else this one."""
        super().connection_made(transport)
        if len(self.connections) > self._most():
            idle = (each for each in self.connections if isinstance(each, Connection))
            leaving = min((each for each in idle if each.is_idle), key=lambda c: c.idle_since)
            if time.monotonic() - leaving.idle_since < _GRACE_SECONDS:
                transport.write(_REFUSAL)
                leaving = self
            self.connections.discard(leaving)
            leaving.transport.close()

    def on_response_complete(self) -> None:
        """Note the time."""
        self.idle_since = time.monotonic()
        super().on_response_complete()


class SocketConnection(WebSocketsSansIOProtocol):
    """A WebSocket, which is closed if one message comes in too many frames."""

    def handle_cont(self, event: Frame) -> None:
        """Take a message's next frame."""
        if len(self.frames) < _MOST_PIECES:
            super().handle_cont(event)
        elif not self.close_sent:
            self.conn.fail(CloseCode.MESSAGE_TOO_BIG, f"A message has over {_MOST_PIECES} frames.")
            self.handle_parser_exception()


class Sweeper:
    """Ends the connections that uvicorn would keep for ever."""

    def __init__(self) -> None:
        self._since: dict[tuple[object, float], float] = {}

    def sweep(self, connections: Iterable[Any], idle_seconds: float) -> None:
        """Abort those that have been stalled at every sweep for `idle_seconds`."""
        now, before, self._since = time.monotonic(), self._since, {}
        for connection in filter(_is_stalled, list(connections)):
            spell = connection, getattr(connection, "idle_since", 0)
            self._since[spell] = before.get(spell, now)
            if now - self._since[spell] >= idle_seconds:
                connection.transport.abort()


def _is_stalled(connection: Any) -> bool:
    """Closing with data unread, or short of a request's head. One kept alive has its own timer."""
    return connection.transport.is_closing() or (
        isinstance(connection, Connection)
        and connection.is_idle
        and connection.timeout_keep_alive_task is None
    )
