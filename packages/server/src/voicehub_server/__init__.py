"""The speech gateway. Plugins add routes to it with the hook `voicehub_routes(gateway)`."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from voicehub.plugin import hookimpl

__all__ = ["Gateway", "GatewayError", "ServedModel", "Speech"]

if TYPE_CHECKING:
    from argparse import _SubParsersAction

    from voicehub import ConfigFile
    from voicehub_server.errors import GatewayError
    from voicehub_server.gateway import Gateway
    from voicehub_server.served import ServedModel
    from voicehub_server.speech import Speech
else:

    def __getattr__(name: str) -> object:
        """Every command loads the hooks below, and must not pay for the server."""
        modules = dict(zip(__all__, ("gateway", "errors", "served", "speech"), strict=True))
        if name not in modules:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{modules[name]}"), name)


@hookimpl
def voicehub_commands(commands: _SubParsersAction[Any]) -> None:
    from voicehub_server import command

    about = command.__doc__
    parser = commands.add_parser("serve", help=about, description=about, allow_abbrev=False)
    command.add_arguments(parser)
    parser.set_defaults(run=command.run)


@hookimpl
def voicehub_config_problems(config: ConfigFile) -> list[str]:
    from voicehub_server.settings import config_problems

    return config_problems(config)
