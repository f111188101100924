"""Sockets for httpcore, straight from asyncio.

Its default backend goes through anyio, whose cancel scope and checkpoint on every read cost
as much CPU as the rest of a request. Deadlines are kept above this layer.
"""

from __future__ import annotations

import asyncio
from collections import deque
from typing import Any

import httpcore

_UNREAD_BYTES = 512 * 1024


class _Stream(asyncio.Protocol, httpcore.AsyncNetworkStream):
    """Hands each read on as it is. asyncio's own streams would copy it twice."""

    transport: Any

    def __init__(self) -> None:
        self._reads: deque[bytes] = deque()
        self._unread = 0
        self._arrived = asyncio.Event()
        self._ended = False
        self._error: Exception | None = None

    def data_received(self, data: bytes) -> None:
        self._reads.append(data)
        self._unread += len(data)
        self._arrived.set()
        if self._unread > _UNREAD_BYTES:
            self.transport.pause_reading()

    def connection_lost(self, exc: Exception | None) -> None:
        self._ended, self._error = True, exc
        self._arrived.set()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = transport

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        while not self._reads:
            if self._error:
                raise self._error
            if self._ended:
                return b""
            self._arrived.clear()
            self.transport.resume_reading()
            await self._arrived.wait()
        self._unread -= len(self._reads[0])
        return self._reads.popleft()  # h11 takes reads of any size

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        # A request is in memory already, so there is nothing to gain by waiting for it to drain.
        if not self.transport.is_closing():
            self.transport.write(buffer)

    async def aclose(self) -> None:
        self.transport.abort()

    async def start_tls(
        self, ssl_context: Any, server_hostname: str | None = None, timeout: float | None = None
    ) -> _Stream:
        try:
            self.transport = await asyncio.get_running_loop().start_tls(
                self.transport, self, ssl_context, server_hostname=server_hostname
            )
        except BaseException:
            await self.aclose()
            raise
        return self

    def get_extra_info(self, info: str) -> Any:
        if info == "is_readable":  # asked of idle connections, to find those the server closed
            return self._ended or bool(self._reads) or self.transport.is_closing()
        return self.transport.get_extra_info(info)


class Sockets(httpcore.AsyncNetworkBackend):
    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Any = None,
    ) -> _Stream:
        try:
            async with asyncio.timeout(10):
                return (await asyncio.get_running_loop().create_connection(_Stream, host, port))[1]
        except TimeoutError:
            raise httpcore.ConnectError("no answer within 10 s") from None
