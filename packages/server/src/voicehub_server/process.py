"""The gateway as a process: its socket, its log, and its drain."""

import asyncio
import gc
import logging
import re
import signal
import socket
import time
import warnings

import uvicorn

from voicehub import InvalidInputError, VoiceHubWarning
from voicehub_server.access import KEYS_ENV, is_loopback
from voicehub_server.errors import log
from voicehub_server.gateway import Gateway
from voicehub_server.settings import Settings


def bind(host: str, port: int, *, beyond_loopback: bool) -> socket.socket:
    """A socket that does not listen yet."""
    bound = None
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(
            host, port, type=socket.SOCK_STREAM
        )[0]
        if not (beyond_loopback or is_loopback(str(address[0]))):
            raise InvalidInputError(
                f"Anyone who can reach {host} could use the models. "
                f"Set {KEYS_ENV} to a key, or pass --no-auth."
            )
        bound = socket.socket(family, kind, protocol)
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
    def __init__(self, gateway: Gateway, settings: Settings) -> None:
        config = uvicorn.Config(
            gateway,
            http="h11",  # httptools sets no limit on the size of headers
            ws="websockets-sansio",
            ws_max_size=settings.max_body_bytes,
            ws_per_message_deflate=False,
            ws_ping_timeout=None,  # a ping waits behind all of the audio that is yet to be played
            lifespan="on",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=150,  # longer than clients' own, so that it is they who close
            timeout_graceful_shutdown=1,
        )
        super().__init__(config)
        self._gateway, self._drain_seconds = gateway, settings.drain_seconds

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """uvicorn's own would cut a WebSocket in the middle of a sentence."""
        self._gateway.draining = True
        for listener in self.servers:
            listener.close()
        log.info("Stopping. Requests to finish first: %d.", self._gateway.busy)
        give_up = time.monotonic() + self._drain_seconds
        while self._gateway.busy and not self.force_exit and time.monotonic() < give_up:
            await asyncio.sleep(0.05)
        await super().shutdown(sockets)


def serve(gateway: Gateway, bound: socket.socket, settings: Settings) -> None:
    _set_up_log()
    server = _Server(gateway, settings)
    # uvicorn raises the signal again once it has drained, which would spoil the exit status.
    signal.signal(signal.SIGTERM, server.handle_exit)
    bound.listen(2048)
    host, port = bound.getsockname()[:2]
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    log.info("Serving %s. Playground: %s  API: %s/v1", ", ".join(gateway.models), url, url)
    gc.freeze()  # a full collection over all that was imported would stall every stream
    server.run([bound])


def _set_up_log() -> None:
    for handler in logging.getLogger("voicehub").handlers:
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%dT%H:%M:%S"))
    logging.getLogger("uvicorn.error").addFilter(_is_news)
    # Python remembers each warning that it shows only once, and these differ with every text.
    warnings.simplefilter("always", VoiceHubWarning)
    warnings.showwarning = lambda message, *_, **__: log.warning(
        "warning: %s", re.sub(r"""(?s)(?<!\w)['"].*['"]""", "'...'", str(message))
    )


def _is_news(record: logging.LogRecord) -> bool:
    """A stream that was broken on purpose, or at the drain's end, has its own line in the log."""
    cancelled = record.exc_info and record.exc_info[0] is asyncio.CancelledError
    return not cancelled and "without completing response" not in record.getMessage()
