"""The gateway in the Wyoming protocol, which Home Assistant speaks."""

from __future__ import annotations

from typing import TYPE_CHECKING

from voicehub.plugin import hookimpl

__all__: list[str] = []

if TYPE_CHECKING:
    from contextlib import AbstractAsyncContextManager

    from voicehub_server import Gateway


@hookimpl
def voicehub_lifespan(gateway: Gateway) -> AbstractAsyncContextManager[None] | None:
    """Listen while the gateway runs, if its settings name a port."""
    if (port := gateway.settings.wyoming_port) is None:
        return None
    from voicehub_wyoming.listener import listening

    return listening(gateway, port)
