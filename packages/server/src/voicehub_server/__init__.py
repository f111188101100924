"""The speech gateway, and what its plugins build on."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from voicehub.plugin import hookimpl

__all__ = [
    "ArrivingText",
    "Caller",
    "Gateway",
    "GatewayError",
    "Part",
    "Request",
    "ServedModel",
    "Speech",
    "SpeechResponse",
    "Voice",
    "WebSocket",
    "race",
]

if TYPE_CHECKING:
    from argparse import _SubParsersAction

    from voicehub import ConfigFile
    from voicehub_server.errors import GatewayError
    from voicehub_server.gateway import Gateway
    from voicehub_server.models.served import ServedModel
    from voicehub_server.models.voice_list import Voice
    from voicehub_server.speaking.arriving import ArrivingText
    from voicehub_server.speaking.caller import Caller
    from voicehub_server.speaking.speech import Part, Speech
    from voicehub_server.tasks import race
    from voicehub_server.web.request import Request
    from voicehub_server.web.responses import SpeechResponse
    from voicehub_server.web.websocket import WebSocket
else:
    _MODULES = {
        "ArrivingText": "speaking.arriving",
        "Caller": "speaking.caller",
        "Gateway": "gateway",
        "GatewayError": "errors",
        "Part": "speaking.speech",
        "Request": "web.request",
        "ServedModel": "models.served",
        "Speech": "speaking.speech",
        "SpeechResponse": "web.responses",
        "Voice": "models.voice_list",
        "WebSocket": "web.websocket",
        "race": "tasks",
    }

    def __getattr__(name: str) -> object:
        """Import on first use, since every `voicehub` command loads this module for its hooks."""
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


@hookimpl
def voicehub_commands(commands: _SubParsersAction[Any]) -> None:
    """Add `voicehub serve`."""
    from voicehub_server import command

    about = command.__doc__
    parser = commands.add_parser("serve", help=about, description=about, allow_abbrev=False)
    command.add_arguments(parser)
    parser.set_defaults(run=command.run)


@hookimpl
def voicehub_config_problems(config: ConfigFile) -> list[str]:
    """Check the config file's `server:` section for `voicehub validate`."""
    from voicehub_server.settings import config_problems

    return config_problems(config)
