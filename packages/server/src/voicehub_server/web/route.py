"""The description of a route: what the app serves, and what the OpenAPI document says."""

from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

from voicehub_server.web.request import Request
from voicehub_server.web.responses import Answer
from voicehub_server.web.websocket import WebSocket

#: A JSON Schema.
Schema = Mapping[str, Any]


@dataclass(frozen=True)
class Route:
    """An HTTP route. `Gateway.add_endpoint` explains the fields."""

    method: str
    path: str
    endpoint: Callable[[Request], Awaitable[Answer]]
    _: KW_ONLY
    public: bool = False
    scopes: Collection[str] = ("speak",)
    key_header: str | None = None
    query: Mapping[str, Schema] | None = None
    body: Schema | None = None
    body_type: str = "application/json"
    replies: Mapping[str, Schema] | None = None
    #: Whether the OpenAPI document lists it.
    documented: bool = True


@dataclass(frozen=True)
class SocketRoute:
    """A WebSocket route. `Gateway.add_websocket` explains the fields."""

    path: str
    endpoint: Callable[[WebSocket], Awaitable[None]]
    _: KW_ONLY
    public: bool = False
    scopes: Collection[str] = ("speak",)
    key_header: str | None = None
