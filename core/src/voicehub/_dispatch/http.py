"""HTTP to one engine. Redirects are never followed, and bodies are bounded."""

from __future__ import annotations

import asyncio
import json
import os
import ssl
import time
import urllib.request
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any

import httpcore
import httpx

from voicehub._adapter import Query
from voicehub._config.backend import LLMBackendConfig
from voicehub._dispatch import threads
from voicehub._dispatch.sockets import Sockets
from voicehub._speech.reasons import reason_in
from voicehub.errors import InvalidInputError, LLMBackendRequestError

_TRANSIENT = (429, 502, 503, 504)
_MAX_ERROR_BYTES = 65536
_BROKEN = (httpcore.NetworkError, httpcore.ProtocolError, httpcore.ProxyError, OSError)


@cache
def tls_context() -> ssl.SSLContext:
    """One for the process, since loading the certificates takes tens of milliseconds."""
    return httpx.create_ssl_context()


def connection_error(
    error: BaseException, endpoint: str, *, answered: bool
) -> LLMBackendRequestError:
    code = getattr(error, "errno", None)
    plain = isinstance(error, ConnectionError) and code
    reason = os.strerror(code) if plain and code else str(error) or type(error).__name__
    reason = reason.rstrip(".")
    if answered:
        return LLMBackendRequestError(f"The reply was cut: {reason}.", retry_after=0)
    return LLMBackendRequestError(
        f"The connection to {endpoint} failed: {reason}. Is the engine running there?",
        retry_after=None if isinstance(error, ssl.SSLCertVerificationError) else 0,
    )


def status_error(status: int, retry_after: str | None, body: bytes) -> LLMBackendRequestError:
    if 300 <= status < 400:
        reason = "a redirect, which is never followed. Use the final address as the endpoint."
    else:
        reason = reason_in(body).strip() or "no reason given."
        if status in (401, 403):
            reason = f"{reason.rstrip('.')}. Check the API key."
        elif status == 404 and reason == "Not Found":
            reason = "it has no such route. Is this the right endpoint and backend?"
    wait = _wait(retry_after) if status in _TRANSIENT else None
    message = f"The engine answered {status}: {reason}"
    return LLMBackendRequestError(message, status_code=status, retry_after=wait)


def _wait(retry_after: str | None) -> float:
    with suppress(ValueError, TypeError):
        return max(0.0, float(retry_after or 0))
    with suppress(ValueError, TypeError, OverflowError):
        return max(0.0, parsedate_to_datetime(retry_after or "").timestamp() - time.time())
    return 0.0


class Reply:
    """A reply whose headers have arrived."""

    def __init__(self, response: httpcore.Response, limit: int) -> None:
        self._response, self._limit = response, limit
        self.headers = {
            k.decode("latin-1").lower(): v.decode("latin-1") for k, v in response.headers
        }
        self._body: Any = response.aiter_stream()
        self._received = 0

    async def read(self) -> bytes:
        """The next bytes of the body; none at its end."""
        try:
            data: bytes = await anext(self._body, b"")
        except _BROKEN as error:
            raise connection_error(error, "", answered=True) from None
        self._received += len(data)
        self._check_size(self._received)
        return data

    async def read_all(self, most: float = float("inf")) -> bytes:
        body = bytearray()
        while len(body) < most and (data := await self.read()):
            body += data
        return bytes(body)

    async def check(self) -> None:
        status = self._response.status
        if not 200 <= status < 300:
            body = b""
            with suppress(LLMBackendRequestError):
                body = await self.read_all(_MAX_ERROR_BYTES)
            raise status_error(status, self.headers.get("retry-after"), body)
        if (encoding := self.headers.get("content-encoding", "identity")) != "identity":
            raise LLMBackendRequestError(f"The reply is compressed with {encoding}, unasked.")
        self._check_size(int(self.headers.get("content-length", 0)))

    def _check_size(self, size: int) -> None:
        if size > self._limit:
            raise LLMBackendRequestError(f"The reply exceeds max_response_bytes ({self._limit}).")

    async def aclose(self) -> None:
        await self._response.aclose()
        await self._body.aclose()


class _Idle:
    """One event loop's idle connections.

    A request takes one for itself. A shared httpx pool rescans every connection for every
    request, which costs ten times the CPU with 200 in flight.
    """

    def __init__(self) -> None:
        self.connections: list[httpcore.AsyncConnectionInterface] = []
        # The loop finalises async generators, both at its shutdown and when they are dropped.
        self.keeper = self._keep(self.connections)
        self.open = True

    @staticmethod
    async def _keep(connections: list[Any]) -> AsyncGenerator[None, None]:
        try:
            yield
        finally:
            while connections:
                await connections.pop().aclose()

    async def take(self) -> httpcore.AsyncConnectionInterface | None:
        while self.connections:
            connection = self.connections.pop()
            if not connection.has_expired():
                return connection
            await connection.aclose()
        return None


class Engine:
    """The HTTP side of a backend: its address, its credentials and its open connections."""

    def __init__(self, config: LLMBackendConfig) -> None:
        self._config = config
        try:
            self._base = httpx.URL((config.endpoint or "").removesuffix("/v1"))
        except httpx.InvalidURL as error:
            raise InvalidInputError(f"The endpoint is not a valid URL: {error}") from None
        self.headers = {"user-agent": "voicehub", "accept": "*/*", "accept-encoding": "identity"}
        self.headers |= {name.lower(): value for name, value in config.headers.items()}
        if config.api_key:
            self.headers["authorization"] = f"Bearer {config.api_key}"
        base = self._base
        self._address = base.raw_scheme, base.raw_host, base.port, base.raw_path.rstrip(b"/")
        self._fixed_headers = [(b"host", base.netloc)] + [
            (name.encode(), value.encode())
            for name, value in self.headers.items()
            if name != "content-type"
        ]
        self.proxy = self._proxy_from_environment()
        self._idle: dict[asyncio.AbstractEventLoop, _Idle] = {}

    def _proxy_from_environment(self) -> str | None:
        host, proxies = self._base.host, urllib.request.getproxies()
        proxy = proxies.get(self._base.scheme) or proxies.get("all")
        local = host in ("localhost", "::1") or host.startswith("127.")
        if not proxy or local or urllib.request.proxy_bypass(self._base.netloc.decode()):
            return None
        return proxy if "://" in proxy else f"http://{proxy}"

    def url(self, path: str) -> httpcore.URL:
        scheme, host, port, prefix = self._address
        return httpcore.URL(scheme=scheme, host=host, port=port, target=prefix + path.encode())

    def _connection(self) -> httpcore.AsyncConnectionInterface:
        proxy = httpx.Proxy(self.proxy) if self.proxy else None
        return httpcore.AsyncConnectionPool(
            ssl_context=tls_context() if self._base.scheme == "https" else None,
            proxy=httpcore.Proxy(str(proxy.url), auth=proxy.raw_auth) if proxy else None,
            keepalive_expiry=30,
            network_backend=Sockets(),
        ).create_connection(self.url("/").origin)

    def _request(self, query: Query) -> httpcore.Request:
        headers, body = list(self._fixed_headers), b""
        if query.json is not None:
            body = json.dumps(query.json, allow_nan=False).encode()
            headers.append((b"content-type", b"application/json"))
        elif query.form or query.files:
            encoded = httpx.Request("POST", self._base, data=query.form, files=query.files)
            body = encoded.read()
            headers.append((b"content-type", encoded.headers["content-type"].encode()))
        if query.method != "GET":
            headers.append((b"content-length", b"%d" % len(body)))
        return httpcore.Request(query.method, self.url(query.path), headers=headers, content=body)

    async def _idle_here(self) -> _Idle:
        loop = asyncio.get_running_loop()
        if (idle := self._idle.get(loop)) is None:
            for closed in [other for other in list(self._idle) if other.is_closed()]:
                self._idle.pop(closed, None)
            idle = self._idle[loop] = _Idle()
            await anext(idle.keeper)
        return idle

    @asynccontextmanager
    async def call(self, query: Query) -> AsyncIterator[Reply]:
        """A successful reply. Leaving before its end closes the socket, which stops the engine."""
        idle = await self._idle_here()
        connection = await idle.take() or self._connection()
        try:
            try:
                response = await connection.handle_async_request(self._request(query))
            except _BROKEN as error:
                raise connection_error(error, str(self._base), answered=False) from None
            async with aclosing(Reply(response, self._config.max_response_bytes)) as reply:
                await reply.check()
                yield reply
        finally:
            if idle.open and connection.is_available():
                idle.connections.append(connection)
            else:
                await connection.aclose()

    async def aclose(self) -> None:
        if idle := self._idle.pop(asyncio.get_running_loop(), None):
            idle.open = False
            await idle.keeper.aclose()
            await asyncio.sleep(0)  # asyncio closes a socket on its next turn

    def close(self) -> None:
        """Close idle connections now, and those in use when their requests end."""
        if any(map(threads.is_private, list(self._idle))):
            threads.run_blocking(self.aclose())
        while self._idle:
            self._idle.popitem()[1].open = False
