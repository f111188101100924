"""Reads events within the gateway's limits."""

import asyncio
from typing import cast

from wyoming.event import Event, async_read_event

from voicehub_server import Gateway, GatewayError


def event_limit(gateway: Gateway) -> int:
    """The most bytes of an event. It carries only text, at up to 12 bytes for a character."""
    return min(gateway.settings.max_body_bytes, 12 * gateway.settings.max_text_chars + 2**16)


class _Limited:
    """A reader for the library, which would wait for as many bytes as a header announces."""

    def __init__(self, reader: asyncio.StreamReader, limit: int) -> None:
        self.readline, self._reader, self._limit = reader.readline, reader, limit

    async def readexactly(self, size: int) -> bytes:
        if size > self._limit:
            raise GatewayError(413, f"The event is larger than the limit of {self._limit} bytes.")
        return await self._reader.readexactly(size)


async def read_event(reader: asyncio.StreamReader, limit: int) -> Event | None:
    """The next event, or None once the client has left. Anything else is a `GatewayError`."""
    try:
        event = await async_read_event(cast(asyncio.StreamReader, _Limited(reader, limit)))
    except (OSError, EOFError):
        return None
    except (AttributeError, KeyError, TypeError, RecursionError):
        raise malformed() from None
    if event is None and not reader.at_eof():
        raise malformed()
    return event


def malformed() -> GatewayError:
    """The error for what the library cannot parse."""
    return GatewayError(400, "This is not a well-formed Wyoming event.")
