"""The gateway in the Wyoming protocol, which Home Assistant speaks."""

from __future__ import annotations

from typing import TYPE_CHECKING

from voicehub.plugin import hookimpl

__all__: list[str] = []

if TYPE_CHECKING:
    from argparse import _ArgumentGroup
    from contextlib import AbstractAsyncContextManager

    from voicehub_server import Gateway
    from voicehub_wyoming.settings import Settings


@hookimpl
def voicehub_settings() -> type[Settings]:
    """Add the keys that begin with `wyoming_`."""
    from voicehub_wyoming.settings import Settings

    return Settings


@hookimpl
def voicehub_serve_flags(flags: _ArgumentGroup) -> None:
    """Add the flags for two of those."""
    flags.add_argument(
        "--wyoming-port", type=int, metavar="PORT", help="also serve Home Assistant; usually 10200"
    )
    flags.add_argument(
        "--wyoming-host",
        metavar="HOST",
        help="the address for that; 127.0.0.1 by default, since the protocol has no keys",
    )


@hookimpl
def voicehub_lifespan(gateway: Gateway) -> AbstractAsyncContextManager[None] | None:
    """Listen while the gateway runs, if its settings name a port."""
    from voicehub_wyoming.settings import settings_of

    if (port := settings_of(gateway).wyoming_port) is None:
        return None
    from voicehub_wyoming.listener import listening

    return listening(gateway, port)
