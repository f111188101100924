"""`voicehub narrate`, `words`, `batch` and `dub`, added through the hook."""

from typing import Any

from voicehub.plugin import hookimpl


@hookimpl
def voicehub_commands(commands: Any) -> None:
    """Add `narrate`, `words`, `batch` and `dub` to the command line."""
    from voicehub_cli.internal import add_command
    from voicehub_narrate.commands import batch, dub, narrate, words

    add_command(commands, "narrate", narrate)
    add_command(commands, "words", words)
    add_command(commands, "batch", batch)
    add_command(commands, "dub", dub)
