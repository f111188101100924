"""`voicehub bench`: how fast models speak, and whether they lose words."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from voicehub.plugin import hookimpl

if TYPE_CHECKING:
    from argparse import _SubParsersAction


@hookimpl
def voicehub_commands(commands: _SubParsersAction[Any]) -> None:
    """Add `bench` to the command line."""
    from voicehub_bench import command

    parser = commands.add_parser(
        "bench", help=command.__doc__, description=command.__doc__, allow_abbrev=False
    )
    command.add_arguments(parser)
    parser.set_defaults(run=command.run)
