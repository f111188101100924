"""The gateway in ElevenLabs' speech API, for Pipecat, LiveKit and that service's SDK."""

from __future__ import annotations

from typing import TYPE_CHECKING

from voicehub.plugin import hookimpl

__all__: list[str] = []

if TYPE_CHECKING:
    from voicehub_server import Gateway


@hookimpl
def voicehub_routes(gateway: Gateway) -> None:
    """Add the speech routes, the two WebSockets and the voice lists."""
    from voicehub_elevenlabs import routes, sockets, voices

    for module in (routes, sockets, voices):
        module.add_routes(gateway)
