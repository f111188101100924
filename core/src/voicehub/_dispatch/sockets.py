"""Sockets for httpcore, straight from asyncio.

Its default backend goes through anyio, whose cancel scope and checkpoint on every read cost
as much CPU as the rest of a request. Deadlines are kept above this layer.
"""

from __future__ import annotations

import asyncio
from typing import Any

import httpcore

_BUFFER = 256 * 1024


class _Stream(httpcore.AsyncNetworkStream):
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return await self._reader.read(_BUFFER)  # h11 takes reads of any size

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        if not buffer:
            return
        try:
            self._writer.write(buffer)
            await self._writer.drain()
        except OSError as error:
            raise httpcore.WriteError(error) from error

    async def aclose(self) -> None:
        self._writer.transport.abort()

    async def start_tls(
        self, ssl_context: Any, server_hostname: str | None = None, timeout: float | None = None
    ) -> _Stream:
        try:
            await self._writer.start_tls(ssl_context, server_hostname=server_hostname)
        except BaseException:
            await self.aclose()
            raise
        return self

    def get_extra_info(self, info: str) -> Any:
        if info == "is_readable":  # asked of idle connections, to find those the server closed
            return self._reader.at_eof() or self._writer.is_closing()
        return self._writer.get_extra_info(info)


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
                return _Stream(*await asyncio.open_connection(host, port, limit=_BUFFER))
        except TimeoutError:
            raise httpcore.ConnectError("no answer within 10 s") from None
