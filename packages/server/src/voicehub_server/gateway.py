"""The `Gateway` class, and the hooks through which plugins extend it."""

from __future__ import annotations

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from typing import Any

from starlette.requests import HTTPConnection
from starlette.types import Receive, Scope, Send

from voicehub import ConfigFile, InvalidInputError, TTSModel, VoiceHubError
from voicehub.internal import plugin_problems
from voicehub.plugin import call_hook, hookspec
from voicehub_server.access import identify, identify_by
from voicehub_server.app import App
from voicehub_server.errors import GatewayError, log
from voicehub_server.journal import Entry
from voicehub_server.models.served import ServedModel
from voicehub_server.models.voice_list import ListedVoice, all_voices
from voicehub_server.routes import built_in_routes
from voicehub_server.service import Service
from voicehub_server.settings import Settings, read_settings
from voicehub_server.speaking.caller import Caller
from voicehub_server.web.request import Request
from voicehub_server.web.responses import CALLER, Answer
from voicehub_server.web.route import Route, Schema, SocketRoute
from voicehub_server.web.websocket import WebSocket

_STOP_SECONDS = 5


@hookspec
def voicehub_routes(gateway: Gateway) -> None:
    """Add routes to a new gateway. A reload removes them, and calls this again."""


@hookspec
def voicehub_lifespan(gateway: Gateway) -> AbstractAsyncContextManager[object] | None:
    """Return a context manager that is entered as the gateway starts, and left as it stops.

    A `VoiceHubError` or `OSError` on entering, such as a port in use, stops the gateway. Any other
    exception is logged, and the gateway starts without the plugin. Leaving may take 5 s.
    """


class Gateway:
    """The speech gateway, as an ASGI app.

    Args:
        models: The models to serve, by name. The first is the default.
        config: A config file or its path. It gives voices, settings and, by default, the models.
        **settings: Keys of the config file's `server:` section, which replace its values.

    Attributes:
        models: Each served model, by name.
        settings: The `server:` section in force, with a read-only attribute for each key.
    """

    models: Mapping[str, ServedModel]
    settings: Settings

    def __init__(
        self,
        models: Mapping[str, TTSModel] | None = None,
        *,
        config: ConfigFile | str | os.PathLike[str] | None = None,
        **settings: Any,
    ) -> None:
        self._service = Service(*_read(models, config, settings))
        self._app = App(self._service, self.running)
        self._own_routes: set[tuple[str, str]] = set()
        self._reloading = asyncio.Lock()
        self._set_up()

    def _set_up(self) -> None:
        """Routes are made anew after a reload, since they hold what they read from the config."""
        self.settings, self.models = self._service.settings, self._service.catalog.models
        self._app.allow(self.settings.allow_origins)
        self._app.remove(self._own_routes)
        others = set(self._app.routes)
        for route in built_in_routes(self._service, self._app.routes.values()):
            self._app.add(route)
        call_hook(voicehub_routes, gateway=self)
        self._own_routes = self._app.routes.keys() - others

    async def reload(
        self,
        models: Mapping[str, TTSModel] | None = None,
        *,
        config: ConfigFile | str | os.PathLike[str] | None = None,
        **settings: Any,
    ) -> None:
        """Serve what the constructor would for these arguments. Speech in progress goes on.

        A model whose entry has not changed stays loaded, and any other is loaded first.

        Raises:
            VoiceHubError: The config is wrong, or a model failed to load. Nothing has changed.
        """
        async with self._reloading:
            await self._service.reload(*await asyncio.to_thread(_read, models, config, settings))
            self._set_up()

    @property
    def draining(self) -> bool:
        """Set it to refuse new utterances, and to close each HTTP connection after its response."""
        return self._service.draining

    @draining.setter
    def draining(self, value: bool) -> None:
        self._service.draining = value

    @property
    def busy(self) -> int:
        """How many requests and utterances are in progress."""
        return len(self._service.in_progress)

    def add_endpoint(
        self,
        method: str,
        path: str,
        endpoint: Callable[[Request], Awaitable[Answer]],
        *,
        public: bool = False,
        scopes: Collection[str] = ("speak",),
        key_header: str | None = None,
        query: Mapping[str, Schema] | None = None,
        body: Schema | None = None,
        replies: Mapping[str, Schema] | None = None,
    ) -> None:
        """Serve an HTTP route, under the gateway's key check, limits, metrics and log.

        Args:
            method: The HTTP method.
            path: A Starlette path, which may hold parameters: `/voices/{name}`.
            endpoint: Takes the `Request`. It returns a `Speech`, a mapping to send as JSON, plain
                text or a Starlette response, or raises `GatewayError`. The first line of its
                docstring is the summary in the OpenAPI document.
            public: Whether to skip the key check.
            scopes: A named key needs one of these. To speak, it always needs `speak`.
            key_header: A header that may carry the key, besides `Authorization`.
            query: For OpenAPI, the JSON Schema of each query parameter.
            body: For OpenAPI, the JSON Schema of the body.
            replies: For OpenAPI, the JSON Schema of a success, by media type.

        Raises:
            ValueError: The method and path have a handler already.
        """
        self._app.add(
            Route(
                method.upper(),
                path,
                endpoint,
                public=public,
                scopes=scopes,
                key_header=key_header,
                query=query,
                body=body,
                replies=replies,
            )
        )

    def add_websocket(
        self,
        path: str,
        endpoint: Callable[[WebSocket], Awaitable[None]],
        *,
        public: bool = False,
        scopes: Collection[str] = ("speak",),
        key_header: str | None = None,
    ) -> None:
        """Serve a WebSocket route. The arguments are as for `add_endpoint`.

        `endpoint` takes the accepted `WebSocket`, and speaks through its `caller`. The socket is
        closed when it returns. If it raises, the client first gets an `error` event.
        """
        self._app.add(
            SocketRoute(path, endpoint, public=public, scopes=scopes, key_header=key_header)
        )

    def check_access(
        self, connection: HTTPConnection, *, key: str | None = None, key_header: str | None = None
    ) -> None:
        """Run the key check in a public route, whose `key` comes in a message or the query.

        The connection's `caller` then speaks as that key.

        Raises:
            GatewayError: 401 with no valid key. 403 for a key that may not speak, or for another
                site's page if there are no keys.
        """
        keys, origins = self._service.keys, self.settings.allow_origins
        found = identify(keys, origins, connection, key=key, key_header=key_header)
        connection.scope[CALLER].admit(found)

    def caller(self, protocol: str, *, key: str | None = None, public: bool = False) -> Caller:
        """A `Caller` for one connection of a protocol that a plugin serves itself, as over TCP.

        Args:
            protocol: The route in the metrics and the log.
            key: The key that the client sent.
            public: Whether to skip the key check, for a protocol that cannot carry a key. Where
                keys have names, the client speaks as the setting `keyless` says.

        Raises:
            GatewayError: 401 if the gateway has keys, and this is not one of them. 403 if it may
                not speak.
        """
        caller = Caller(self._service, "TCP", opening := Entry("TCP", protocol))
        if not public:
            try:
                caller.admit(identify_by(self._service.keys, key))
            except GatewayError as refusal:
                opening.failed(refusal)
                self._service.journal.write(opening)
                raise
        return caller

    async def voices(self) -> list[ListedVoice]:
        """Every model's voices, with their languages. It waits up to 3 s for the engines' own.

        No named key's own are among them: see `Caller.voices`.
        """
        return await all_voices(self._service.catalog)

    def metrics(self) -> str:
        """The metrics, in Prometheus's text format."""
        return self._service.journal.metrics()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Load the models and start the plugins, then stop both. This is the ASGI lifespan."""
        async with self._service.models_loaded(), AsyncExitStack() as started:
            for lifespan in call_hook(voicehub_lifespan, gateway=self):
                try:
                    await lifespan.__aenter__()
                except (VoiceHubError, OSError):
                    raise
                except Exception:
                    log.exception("A plugin failed to start.")
                else:
                    started.push_async_callback(_stop_plugin, lifespan)
            for plugin, problem in plugin_problems().items():
                log.warning("The plugin %s failed: %s", plugin, problem)
            yield

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Serve an ASGI connection."""
        await self._app(scope, receive, send)


def _read(
    models: Mapping[str, TTSModel] | None,
    config: ConfigFile | str | os.PathLike[str] | None,
    overrides: Mapping[str, Any],
) -> tuple[Mapping[str, TTSModel], ConfigFile | None, Settings]:
    if isinstance(config, str | os.PathLike):
        config = ConfigFile(config)
    settings = read_settings(config, overrides)
    if config and not models:
        models = {name: config.load(name) for name in config.models}
    if not models:
        raise InvalidInputError("A gateway needs models, or a config file that names some.")
    return models, config, settings


async def _stop_plugin(lifespan: AbstractAsyncContextManager[object]) -> None:
    try:
        async with asyncio.timeout(_STOP_SECONDS):
            await lifespan.__aexit__(None, None, None)
    except Exception:
        log.exception("A plugin failed to stop.")
