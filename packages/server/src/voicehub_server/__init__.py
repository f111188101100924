"""The speech gateway, and what its plugins build on."""

from typing import Any

from lazy_loader import attach_stub

import voicehub
from voicehub.plugin import hookimpl

# The names are in the .pyi, and each is imported when it is first used. Every command searches this
# module for hooks, which would import them all if they were in `dir()`.
__getattr__, _, __all__ = attach_stub(__name__, __file__)


@hookimpl
def voicehub_commands(commands: Any) -> None:
    """Add `voicehub serve`."""
    from voicehub_server import command

    about = command.__doc__
    parser = commands.add_parser("serve", help=about, description=about, allow_abbrev=False)
    command.add_arguments(parser)
    parser.set_defaults(run=command.run)


@hookimpl
def voicehub_config_problems(config: "voicehub.ConfigFile") -> list[str]:
    """Check the config file's `server:` section for `voicehub validate`."""
    from voicehub_server.settings import config_problems

    return config_problems(config)
