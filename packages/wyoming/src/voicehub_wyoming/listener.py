"""The TCP port, and its announcement on the network."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from ipaddress import ip_address

from voicehub import InvalidInputError
from voicehub_server import Gateway
from voicehub_wyoming.connection import Connection
from voicehub_wyoming.settings import settings_of
from voicehub_wyoming.wire import event_limit

log = logging.getLogger("voicehub.wyoming")


@asynccontextmanager
async def listening(gateway: Gateway, port: int) -> AsyncIterator[None]:
    """Serve clients. The library's own server can neither limit a message nor tell its port."""
    settings, tasks = settings_of(gateway), set[asyncio.Task[None]]()

    def connected(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        connection = Connection(gateway, reader, writer)
        if len(tasks) >= gateway.settings.max_connections:
            connection.refuse()
        else:
            tasks.add(task := asyncio.create_task(connection.run()))
            task.add_done_callback(tasks.discard)

    if gateway.settings.keys and not gateway.settings.keyless:
        raise InvalidInputError(
            "Wyoming has no keys, so its clients would pass the limits of the named ones. "
            "Set keyless to the name of the key that they may use."
        )
    host = settings.wyoming_host
    try:
        server = await asyncio.start_server(connected, host, port, limit=event_limit(gateway))
    except (OSError, UnicodeError) as error:
        raise InvalidInputError(
            f"Cannot listen for Wyoming on {host}, port {port}: {error}. "
            "Choose another --wyoming-host or --wyoming-port."
        ) from None
    try:
        address, port = server.sockets[0].getsockname()[:2]
        log.info("Wyoming is on %s, port %d.", address, port)
        if not ip_address(address).is_loopback:
            log.warning("Wyoming has no keys: anyone who can reach that port can use the models.")
        if settings.wyoming_zeroconf:
            await announce(address, port)
        yield
    finally:
        server.close()
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def announce(address: str, port: int) -> None:
    """Let Home Assistant discover the port, for as long as this process runs."""
    from wyoming.zeroconf import HomeAssistantZeroconf

    parsed = ip_address(address)
    if parsed.is_loopback or parsed.version != 4:
        raise InvalidInputError(
            "wyoming_zeroconf needs an IPv4 wyoming_host that the network can reach, as 0.0.0.0."
        )
    service = HomeAssistantZeroconf(port, host=None if parsed.is_unspecified else address)
    service.name = f"voicehub-{service.name}-{port}"  # other servers here have the plain name
    await service.register_server()
