"""`voicehub narrate`, `words` and `batch`, added through the hook."""

from typing import Any

from voicehub.plugin import hookimpl


@hookimpl
def voicehub_commands(commands: Any) -> None:
    """Add `narrate`, `words` and `batch` to the command line."""
    from voicehub_cli.internal import add_command
    from voicehub_narrate.commands import batch, narrate, words

    add_command(commands, "narrate", narrate)
    add_command(commands, "words", words)
    add_command(commands, "batch", batch)
