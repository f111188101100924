"""The speech gateway, and what its plugins build on."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from lazy_loader import attach_stub

from voicehub.plugin import hookimpl

if TYPE_CHECKING:
    from argparse import _SubParsersAction

    from voicehub import ConfigFile

# The names are in the .pyi, and each is imported when it is first used. Every command searches this
# module for hooks, which would import them all if they were in `dir()`.
__getattr__, _, __all__ = attach_stub(__name__, __file__)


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
