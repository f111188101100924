"""What this package adds to the command and to the gateway, if those are installed."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from voicehub.plugin import hookimpl

if TYPE_CHECKING:
    from argparse import _SubParsersAction

    from voicehub_server import Gateway


@hookimpl
def voicehub_commands(commands: _SubParsersAction[Any]) -> None:
    """Add `voicehub serve-text2audio`."""
    from voicehub_indextts.serve.command import add_command

    add_command(commands)


@hookimpl
def voicehub_routes(gateway: Gateway) -> None:
    """Add the routes of OmniRT's PCM service to the gateway."""
    from voicehub_indextts.routes import add_routes

    add_routes(gateway)
