"""The hooks through which plugins extend the command."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from voicehub.plugin import hookspec

if TYPE_CHECKING:
    from argparse import _SubParsersAction

    from voicehub import ConfigFile


@hookspec
def voicehub_commands(commands: _SubParsersAction[Any]) -> None:
    """Add subcommands, each with a `run(arguments)` default that returns the exit status."""


@hookspec
def voicehub_config_problems(config: ConfigFile) -> list[str] | None:
    """Mistakes in the plugin's own part of the config file, for `voicehub validate` to list."""


@hookspec
def voicehub_checker_on_disk(name: str, model: str | None, language: str | None) -> bool | None:
    """Whether the plugin's checker `name` or `name:model` could load with no network."""


@hookspec
def voicehub_installation() -> dict[str, str] | None:
    """Facts about how the plugin is installed, by their labels, for `voicehub doctor` to show."""
