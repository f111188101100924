"""The Starlette app. It wraps every route in the key check, the limits, the metrics and the log."""

import re
from collections.abc import Awaitable, Callable, Collection
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from starlette import routing
from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketDisconnect, WebSocketState

from voicehub_server.access import check_host, identify
from voicehub_server.errors import GatewayError, quoted, release
from voicehub_server.journal import Entry, callers_id
from voicehub_server.service import Service
from voicehub_server.speaking.caller import RequestCaller
from voicehub_server.web.request import Request
from voicehub_server.web.responses import CALLER, Answer, error_response, response_of
from voicehub_server.web.route import Route, SocketRoute
from voicehub_server.web.websocket import SocketCaller, WebSocket

# WebSocket close codes: try again later, and service restart.
_CLOSE_CODES = {429: 1013, 503: 1012}
# It goes into the log and to the engine, so it can hold no space, quote or control character.
_REQUEST_ID = re.compile(rb"[\w.:@/+=-]{1,128}")
_SHOWN_TO_PAGES = (
    *("retry-after", "x-channels", "x-request-id", "x-sample-rate"),
    *("x-voicehub-cache", "x-voicehub-model", "x-voicehub-warnings"),
)


@dataclass
class _Raw:
    """Starlette calls an object as an ASGI app, where it would give a function a request."""

    app: ASGIApp

    def __call__(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        return self.app(scope, receive, send)


class App:
    """The gateway's HTTP and WebSocket side."""

    def __init__(
        self, service: Service, lifespan: Callable[[], AbstractAsyncContextManager[None]]
    ) -> None:
        self._service = service
        handlers: dict[int, Any] = dict.fromkeys((404, 405), self._unrouted)
        self._starlette = Starlette(lifespan=lambda _: lifespan(), exception_handlers=handlers)
        self._starlette.router.redirect_slashes = False
        #: By method and path. A WebSocket's method is WS.
        self.routes: dict[tuple[str, str], Route | SocketRoute] = {}
        self._entrance: ASGIApp = self._starlette

    def allow(self, origins: Collection[str]) -> None:
        """Answer these sites' pages with CORS headers. Keys travel in headers, never in cookies."""
        self._entrance = self._starlette
        if origins:
            self._entrance = CORSMiddleware(
                self._starlette,
                origins,
                allow_methods=["*"],
                allow_headers=["*"],
                allow_private_network=True,
                expose_headers=_SHOWN_TO_PAGES,
            )

    def add(self, route: Route | SocketRoute) -> None:
        """Serve a route. Of those that match a request, an exact path wins, and else the first."""
        route = replace(route, path=_without_slash(route.path))
        method = route.method if isinstance(route, Route) else "WS"
        if (method, route.path) in self.routes:
            raise ValueError(f"{method} {route.path} has a handler already.")
        compiled: list[Any] = self._starlette.routes
        if isinstance(route, Route):
            answer = _Raw(partial(self._answer, route))
            compiled.append(routing.Route(route.path, answer, methods=[method], name=method))
        else:
            converse = _Raw(partial(self._converse, route))
            compiled.append(routing.WebSocketRoute(route.path, converse, name=method))
        compiled.sort(key=lambda each: bool(each.param_convertors))
        self.routes[method, route.path] = route

    def remove(self, keys: Collection[tuple[str, str]]) -> None:
        """Stop serving these of `routes`. Requests in progress go on."""
        compiled: list[Any] = self._starlette.routes
        compiled[:] = [each for each in compiled if (each.name, each.path) not in keys]
        for key in keys:
            del self.routes[key]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Serve a connection. A trailing slash is ignored: few clients redirect a POST."""
        if scope.get("path", "").endswith("/"):
            root = scope.get("root_path", "")
            scope = {**scope, "path": root + _without_slash(scope["path"].removeprefix(root))}
        given = dict(scope.get("headers", ())).get(b"x-request-id", b"")
        callers_id.set(given.decode() if _REQUEST_ID.fullmatch(given) else None)
        await self._entrance(scope, receive, send)

    async def _answer(self, route: Route, scope: Scope, receive: Receive, send: Send) -> None:
        service, entry, started = self._service, Entry(scope["method"], route.path), False
        scope[CALLER] = caller = RequestCaller(service, entry)

        async def send_to_caller(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started, entry.status = True, message["status"]
                headers = MutableHeaders(scope=message)
                headers.setdefault("x-request-id", entry.id)
                headers.setdefault("x-content-type-options", "nosniff")
                if service.draining:
                    headers["connection"] = "close"
            if not caller.gone:
                await caller.write(send(message))

        try:
            with service.recorded(entry):
                request = Request(scope, receive, service.settings, caller)
                self._check_host(request)
                self._admit(route, request)
                await response_of(await route.endpoint(request))(scope, receive, send_to_caller)
        except GatewayError as error:
            # A response that has started is left unfinished, and the server breaks the connection.
            if not started:
                with suppress(GatewayError):
                    await error_response(error)(scope, receive, send_to_caller)
            release(error)

    async def _unrouted(self, request: HTTPConnection, _: Exception) -> ASGIApp:
        """Answer a 404 or 405 through a stand-in route, so that it is logged like any request."""
        scope = request.scope
        matching = [
            route
            for route in self._starlette.routes
            if isinstance(route, routing.Route) and route.matches(scope)[0] != routing.Match.NONE
        ]

        async def refuse(_: Request) -> Answer:
            if allowed := ", ".join(dict.fromkeys(route.name for route in matching)):
                raise GatewayError(405, f"This path takes {allowed}.", headers={"allow": allowed})
            problem = f"There is nothing at {quoted(scope['path'])}."
            raise GatewayError(404, f"{problem} Speech is at POST /v1/audio/speech.")

        path = matching[0].path if matching else "other"
        return partial(self._answer, Route(scope["method"], path, refuse, public=True))

    async def _converse(
        self, route: SocketRoute, scope: Scope, receive: Receive, send: Send
    ) -> None:
        entry = Entry("GET", route.path, status=101)
        scope[CALLER] = caller = SocketCaller(self._service, entry)
        socket = WebSocket(scope, receive, send, caller)
        try:
            with self._service.recorded(entry):
                self._check_host(socket)
                # Accepted before the key check: clients show a message, but not a refusal's body.
                await socket.accept()
                self._admit(route, socket)
            await route.endpoint(socket)
            await _close(socket, None)
        except Exception as error:
            await _close(socket, self._service.explain(error))
            release(error)

    def _check_host(self, connection: HTTPConnection) -> None:
        settings = self._service.settings
        if not self._service.keys:
            check_host(connection, (settings.host, *settings.allowed_hosts))

    def _admit(self, route: Route | SocketRoute, connection: Request | WebSocket) -> None:
        if not route.public:
            keys, origins = self._service.keys, self._service.settings.allow_origins
            key = identify(keys, origins, connection, key_header=route.key_header)
            connection.caller.admit(key, route.scopes)


async def _close(socket: WebSocket, error: GatewayError | None) -> None:
    """Close a socket, after an error event if it is open. One that never was gets a 403."""
    if socket.application_state is WebSocketState.DISCONNECTED:
        return
    with suppress(GatewayError, WebSocketDisconnect):
        if error is None or socket.application_state is WebSocketState.CONNECTING:
            await socket.close()
        else:
            # vLLM-Omni's clients read `message`.
            event = {"type": "error", "status": error.status, "message": str(error)}
            await socket.send_json(event | error.to_dict())
            code = _CLOSE_CODES.get(error.status, 1008 if error.status < 500 else 1011)
            await socket.close(code, error.code)


def _without_slash(path: str) -> str:
    return path.rstrip("/") or "/"
