"""The ASGI app."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from voicehub import ConfigFile, InvalidInputError, TTSModel
from voicehub.plugin import call_hook, plugin_problems
from voicehub_server import websocket
from voicehub_server.access import check_access, read_keys
from voicehub_server.asgi import Caller, Receive, Scope, Send
from voicehub_server.catalog import Catalog
from voicehub_server.errors import Explainer, GatewayError, log, quoted
from voicehub_server.http import Content, Request
from voicehub_server.journal import Entry, Journal
from voicehub_server.routes import add_routes
from voicehub_server.served import ServedModel
from voicehub_server.settings import read_settings
from voicehub_server.speaker import Speaker
from voicehub_server.speech import Speech
from voicehub_server.tasks import stop

Handler = Callable[[dict[str, Any]], Awaitable[Speech | Mapping[str, Any] | str | Content]]
_RELOAD_SECONDS = 30


@dataclass(frozen=True)
class Route:
    handler: Handler
    public: bool


class Gateway:
    """Serves `models` by name, or else those of `config`. The first is the default.

    `settings` are the keys of the config file's `server:` section, and replace its values.
    """

    def __init__(
        self,
        models: Mapping[str, TTSModel] | None = None,
        *,
        config: ConfigFile | None = None,
        **settings: Any,
    ) -> None:
        self._settings = read_settings(config, settings)
        self._keys = read_keys(self._settings.keys_env)
        if config and not models:
            models = {name: config.load(name) for name in config.models}
        if not models:
            raise InvalidInputError("A gateway needs models, or a config file that names some.")
        self._catalog = Catalog(models, config, self._settings)
        self.models: Mapping[str, ServedModel] = self._catalog.models
        self._journal = Journal(self.models.values())
        self._explain = Explainer(_engine_hosts(models))
        self._routes: dict[str, dict[str, Route]] = {}
        #: Set to refuse new utterances and end each connection after its reply.
        self.draining = False
        #: How many requests and utterances are in progress.
        self.busy = 0
        add_routes(self, self._catalog, self._settings, self._explain, self._routes)
        call_hook("voicehub_routes", gateway=self)
        for plugin, problem in plugin_problems().items():
            log.warning("The plugin %s failed: %s", plugin, problem)

    def add_route(self, method: str, path: str, handler: Handler, *, public: bool = False) -> None:
        """`handler` gets the body's JSON object, or a GET's query. `public` ones need no key.

        It returns a `Speech` to be spoken, a mapping to be sent as JSON, or plain text.
        """
        methods = self._routes.setdefault(path.rstrip("/") or "/", {})
        if method.upper() in methods:
            raise ValueError(f"{method} {path} has a handler already.")
        methods[method.upper()] = Route(handler, public)

    def metrics(self) -> str:
        """In Prometheus's text format."""
        return self._journal.metrics()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._live(receive, send)
        caller = Caller(scope, receive, send, self._settings.idle_seconds)
        return await (self._answer if scope["type"] == "http" else self._converse)(caller)

    async def _answer(self, caller: Caller) -> None:
        entry = Entry(
            caller.scope["method"], caller.path if caller.path in self._routes else "other"
        )
        request = Request(caller, entry, last=self.draining)
        try:
            with self._recorded(entry):
                route = self._route(caller)
                if not route.public:
                    check_access(self._keys, caller.headers, caller.address)
                answer = await route.handler(await request.fields(self._settings.max_body_bytes))
                if isinstance(answer, Speech):
                    speech = request.deliverable(answer)
                    await request.speak(speech, self._speaker(speech, entry))
                else:
                    await request.reply(
                        answer if isinstance(answer, Content) else Content.of(answer)
                    )
        except GatewayError as error:
            with suppress(GatewayError):
                await request.fail(error)

    def _route(self, caller: Caller) -> Route:
        methods, method = self._routes.get(caller.path), caller.scope["method"]
        if methods is None:
            problem = f"There is nothing at {quoted(caller.path)}."
            raise GatewayError(404, f"{problem} Speech is at POST /v1/audio/speech.")
        if route := methods.get("GET" if method == "HEAD" else method):
            return route
        allowed = ", ".join(methods)
        raise GatewayError(405, f"This path takes {allowed}.", headers={"allow": allowed})

    async def _converse(self, caller: Caller) -> None:
        await caller.receive()
        if caller.path != websocket.PATH:
            return await caller.send({"type": "websocket.close"})
        # Accepted before the key is checked: clients show a message, but not a refusal's body.
        await caller.send({"type": "websocket.accept"})
        session = websocket.Session(caller, self._settings, self._speaker, self._utterance)
        try:
            with self._recorded(Entry("GET", websocket.PATH, status=101)):
                check_access(self._keys, caller.headers, caller.address)
            await session.run()
        except Exception as error:
            await session.fail(self._explain(error))

    def _speaker(self, speech: Speech, entry: Entry) -> Speaker:
        return Speaker(speech, entry, self._catalog, self._settings)

    @contextmanager
    def _utterance(self, entry: Entry) -> Iterator[None]:
        with self._recorded(entry):
            if self.draining:
                raise GatewayError(503, "The gateway is shutting down. Connect again.")
            yield

    @contextmanager
    def _recorded(self, entry: Entry) -> Iterator[None]:
        """Count and log a request. Any failure inside comes out as a `GatewayError`."""
        self.busy += 1
        try:
            yield
        except Exception as cause:
            entry.failed(error := self._explain(cause), cause)
            raise error from None
        except asyncio.CancelledError:
            entry.status = 503 if self.draining else 499
            raise
        finally:
            self.busy -= 1
            self._journal.write(entry)

    async def _live(self, receive: Receive, send: Send) -> None:
        """Models load while the gateway already answers, so that it can say it is not ready."""
        await receive()
        loads = [asyncio.create_task(self._load(served)) for served in self.models.values()]
        await send({"type": "lifespan.startup.complete"})
        await receive()
        await stop(*loads)
        await self._catalog.aclose()
        await send({"type": "lifespan.shutdown.complete"})

    async def _load(self, served: ServedModel) -> None:
        start = time.monotonic()
        while not served.ready:
            try:
                await served.preload()
            except Exception as error:
                served.reason = f"It failed to load. {self._explain(error)}"
                log.error("%s failed to load, and will be tried again: %s", served.name, error)
                await asyncio.sleep(_RELOAD_SECONDS)
        seconds, limit = time.monotonic() - start, served.concurrency
        log.info("%s is ready, after %.1f s. Requests at once: %d.", served.name, seconds, limit)


def _engine_hosts(models: Mapping[str, TTSModel]) -> set[str]:
    backends = filter(None, (model.llm_backend_config for model in models.values()))
    return {host for backend in backends if (host := urlsplit(backend.endpoint or "").hostname)}
