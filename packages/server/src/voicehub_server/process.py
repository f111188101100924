"""Runs the gateway under uvicorn: the socket, the log format, reloading and shutting down."""

import asyncio
import gc
import logging
import re
import signal
import socket
import sys
import time
import warnings
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from functools import partial
from ipaddress import ip_address
from typing import Any, cast

import uvicorn

from voicehub import InvalidInputError, VoiceHubError, VoiceHubWarning
from voicehub_server.errors import log
from voicehub_server.gateway import Gateway
from voicehub_server.hangup import Hangup
from voicehub_server.keys.ring import KEYS_ENV
from voicehub_server.tasks import stop
from voicehub_server.web.connections import Connection, SocketConnection, Sweeper

#: Gives the arguments of `Gateway.reload`.
Reader = Callable[[], dict[str, Any]]
_MOST_FILES, _SPARE_FILES = 65536, 32


def bind(host: str, port: int, *, beyond_loopback: bool) -> socket.socket:
    """Bind the port without listening, so that a taken one is reported before models load."""
    bound = None
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(
            host, port, type=socket.SOCK_STREAM
        )[0]
        if not (beyond_loopback or ip_address(address[0]).is_loopback):
            raise InvalidInputError(
                f"Anyone who can reach {host} could use the models. "
                f"Set {KEYS_ENV} to a key, or pass --no-auth."
            )
        bound = socket.socket(family, kind, protocol)
        if sys.platform != "win32":  # there it would share a port that is in use
            bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        bound.bind(address)
    except (OSError, UnicodeError) as error:
        if bound:
            bound.close()
        reason = getattr(error, "strerror", None) or "it is not a host name"
        raise InvalidInputError(
            f"Cannot listen on {host}, port {port}: {reason}. Choose another --host or --port."
        ) from None
    return bound


class _Server(uvicorn.Server):
    def __init__(self, gateway: Gateway, read_again: Reader, hangup: Hangup) -> None:
        # Each caller needs a file descriptor, and another for its engine.
        room = max((_raise_file_limit() - _SPARE_FILES) // 2, 1)
        config = uvicorn.Config(
            gateway,
            http=cast(
                Any, partial(Connection, lambda: min(gateway.settings.max_connections, room))
            ),
            ws=SocketConnection,
            ws_max_size=gateway.settings.max_body_bytes,
            ws_per_message_deflate=False,
            ws_ping_timeout=None,  # a ping queues behind audio that the client has yet to read
            lifespan="off",  # run in `startup`, so that a failure there is an ordinary error
            reset_contextvars=True,  # or a request may join the trace of the one before it
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=150,  # longer than clients' timeouts, so that they close first
            timeout_graceful_shutdown=1,
        )
        super().__init__(config)
        self._gateway, self._running = gateway, AsyncExitStack()
        self._read_again, self._first_settings = read_again, gateway.settings
        self._sweeper, self._hangup = Sweeper(), hangup
        self._reloading: asyncio.Task[None] | None = None

    async def on_tick(self, counter: int) -> bool:
        """uvicorn calls this ten times a second."""
        if self._hangup.pending and not self._reloading:
            self._hangup.pending, self._reloading = False, asyncio.create_task(self._reload())
        if counter % 10 == 0:
            self._sweeper.sweep(self.server_state.connections, self._gateway.settings.idle_seconds)
        return await super().on_tick(counter)

    async def _reload(self) -> None:
        try:
            await self._gateway.reload(**await asyncio.to_thread(self._read_again))
        except Exception as error:
            unexpected = not isinstance(error, VoiceHubError | OSError)
            log.error("Not reloaded, so the old config stays: %s", error, exc_info=unexpected)
        else:
            settings = self._gateway.settings
            self.config.ws_max_size = settings.max_body_bytes
            for name, field in type(settings).model_fields.items():
                if field.frozen and getattr(settings, name) != getattr(self._first_settings, name):
                    log.warning("The new %s needs a restart.", name)
            log.info("Reloaded. Serving %s.", ", ".join(self._gateway.models))
        finally:
            self._reloading = None

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await self._running.enter_async_context(self._gateway.running())
        await super().startup(sockets)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Drain first, since uvicorn's shutdown closes WebSockets in mid-sentence."""
        self._gateway.draining = True
        for listener in self.servers:
            listener.close()
        await stop(*filter(None, [self._reloading]))
        log.info("Stopping. Requests to finish first: %d.", self._gateway.busy)
        give_up = time.monotonic() + self._gateway.settings.drain_seconds
        while self._gateway.busy and not self.force_exit and time.monotonic() < give_up:
            await asyncio.sleep(0.05)
        await super().shutdown(sockets)
        await self._running.aclose()


def serve(gateway: Gateway, bound: socket.socket, read_again: Reader, hangup: Hangup) -> None:
    """Serve on a bound socket until SIGTERM or SIGINT, and reload at SIGHUP."""
    _set_up_log()
    server = _Server(gateway, read_again, hangup)
    # uvicorn raises the signal again once it has drained, which would spoil the exit status.
    signal.signal(signal.SIGTERM, server.handle_exit)
    bound.listen(2048)
    host, port = bound.getsockname()[:2]
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    log.info("Serving %s. Playground: %s  API: %s/v1", ", ".join(gateway.models), url, url)
    gc.freeze()  # a full collection would scan every imported module, and stall all streams
    server.run([bound])


def _raise_file_limit() -> int:
    """How many files may be open, once the usual soft limit of 1,024 is lifted."""
    if sys.platform == "win32":
        return _MOST_FILES
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, _MOST_FILES)), hard))
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0]


def _set_up_log() -> None:
    for handler in logging.getLogger("voicehub").handlers:
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%dT%H:%M:%S"))
    logging.getLogger("uvicorn.error").addFilter(_is_not_duplicate)
    # The default filter remembers each distinct warning, which would grow with every text.
    # Quoted parts are dropped, since they may hold a caller's text.
    warnings.simplefilter("always", VoiceHubWarning)
    warnings.showwarning = lambda message, *_, **__: log.warning(
        "warning: %s", re.sub(r"""(?s)(?<!\w)['"].*['"]""", "'...'", str(message))
    )


def _is_not_duplicate(record: logging.LogRecord) -> bool:
    """Drop uvicorn's complaint about a stream that we broke: its request's log line tells why."""
    cancelled = record.exc_info and record.exc_info[0] is asyncio.CancelledError
    return not cancelled and "without completing response" not in record.getMessage()
