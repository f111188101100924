"""`voicehub narrate`, `words` and `batch`, added through the hook."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from voicehub.plugin import hookimpl

if TYPE_CHECKING:
    from argparse import _SubParsersAction


@hookimpl
def voicehub_commands(commands: _SubParsersAction[Any]) -> None:
    """Add `narrate`, `words` and `batch` to the command line."""
    from voicehub_narrate.commands import batch, narrate, words

    for name, module in {"narrate": narrate, "words": words, "batch": batch}.items():
        command = commands.add_parser(
            name, help=module.__doc__, description=module.__doc__, allow_abbrev=False
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
