"""`voicehub bench`: how fast models speak, and whether they lose words."""

from typing import Any

from voicehub.plugin import hookimpl


@hookimpl
def voicehub_commands(commands: Any) -> None:
    """Add `bench` to the command line."""
    from voicehub_bench import command
    from voicehub_cli.internal import add_command

    add_command(commands, "bench", command)
