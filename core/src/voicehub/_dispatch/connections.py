"""The httpx clients of one endpoint, with the proxy and certificates that the environment names."""

import asyncio
import os
import ssl
import urllib.request
import weakref
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from functools import cache, cached_property

import httpx

from voicehub._dispatch import threads
from voicehub.errors import LLMBackendRequestError

CONNECT_SECONDS = 10
_TIMEOUT = httpx.Timeout(None, connect=CONNECT_SECONDS)  # the driver keeps each request's deadline
_LIMITS = httpx.Limits(keepalive_expiry=30)
_Clients = list[httpx.AsyncClient]
_Closer = AsyncGenerator[None, None]


@cache
def tls_context(secure: bool) -> ssl.SSLContext:
    """Shared, because certificates take tens of milliseconds to load. Plain HTTP loads none."""
    try:
        return httpx.create_ssl_context() if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    except OSError as error:
        raise LLMBackendRequestError(f"SSL_CERT_FILE cannot be used: {error.strerror}.") from None


class Connections:
    """Lends each request a client of its own, and keeps idle ones for their event loop.

    One shared client would rescan all of its connections for every request, which costs several
    times the CPU with 200 in flight.
    """

    def __init__(self, url: httpx.URL, transport: httpx.AsyncBaseTransport | None) -> None:
        self._url = url
        self._given = transport and httpx.AsyncClient(transport=transport, timeout=_TIMEOUT)
        #: By event loop: its idle clients, and a generator that closes them when it is finalised.
        self._idle: dict[asyncio.AbstractEventLoop, tuple[_Clients, _Closer]] = {}
        weakref.finalize(self, self._idle.clear)  # else the garbage collector meets open sockets
        proxies = urllib.request.getproxies()
        scheme = url.scheme if url.scheme in proxies else "all"
        local = url.host in ("localhost", "::1") or url.host.startswith("127.")
        direct = transport or local or urllib.request.proxy_bypass(url.netloc.decode())
        proxy = None if direct else proxies.get(scheme)
        self.proxy_url = proxy and (proxy if "://" in proxy else f"http://{proxy}")
        name = f"{scheme}_proxy"
        self.proxy_setting = name if name in os.environ else name.upper()

    @cached_property
    def proxy(self) -> httpx.Proxy | None:
        if self.proxy_url is None:
            return None
        try:
            proxy = httpx.Proxy(self.proxy_url)
            if "@" in self.proxy_url and not proxy.auth:  # a part of the password became the host
                raise ValueError
        except (ValueError, httpx.InvalidURL):  # their messages repeat the password
            raise LLMBackendRequestError(
                f"{self.proxy_setting} is not an http, https or socks5 URL. In a password, write "
                "# as %23, / as %2F and ? as %3F."
            ) from None
        proxy.ssl_context = tls_context(True) if proxy.url.scheme == "https" else None
        return proxy

    def _new_client(self) -> httpx.AsyncClient:
        verify = tls_context(self._url.scheme == "https")
        try:
            transport = httpx.AsyncHTTPTransport(verify, proxy=self.proxy, limits=_LIMITS)
        except ImportError:
            problem = f"{self.proxy_setting} names a SOCKS proxy, which needs the socksio package."
            raise LLMBackendRequestError(problem) from None
        return httpx.AsyncClient(transport=transport, timeout=_TIMEOUT)

    @asynccontextmanager
    async def client(self) -> AsyncIterator[httpx.AsyncClient]:
        if self._given:
            yield self._given
            return
        loop = asyncio.get_running_loop()
        if entry := self._idle.get(loop):
            idle = entry[0]
        else:
            for stopped in [other for other in list(self._idle) if not other.is_running()]:
                self._idle.pop(stopped, None)
            await anext(closer := _close_at_end(idle := _Clients()))
            self._idle[loop] = idle, closer
        client = idle.pop() if idle else self._new_client()
        try:
            yield client
        except httpx.TransportError:
            await _close(idle)  # they may be stale too, and would use up the retries
            raise
        finally:
            idle.append(client)
            if self._idle.get(loop, [None])[0] is not idle:  # closed in the meantime
                await _close(idle)

    async def aclose(self) -> None:
        if entry := self._idle.pop(asyncio.get_running_loop(), None):
            await entry[1].aclose()

    def close(self) -> None:
        """Close idle connections now, and those in use when their requests end."""
        if any(map(threads.is_private, list(self._idle))):
            threads.run_blocking(self.aclose())
        self._idle.clear()


async def _close_at_end(clients: _Clients) -> _Closer:
    """A loop finalises its async generators, both at its shutdown and when they are dropped."""
    try:
        yield
    finally:
        await _close(clients)


async def _close(clients: _Clients) -> None:
    while clients:
        await clients.pop().aclose()
