"""Parses the command line, runs one command, and turns errors into exit codes."""

from __future__ import annotations

import argparse
import atexit
import logging
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version
from types import ModuleType
from typing import Any

from voicehub import LLMBackendRequestError, VoiceHubError
from voicehub.plugin import call_hook
from voicehub_cli.commands import (
    doctor,
    generate,
    models,
    new_plugin,
    options,
    profile,
    pull,
    run,
    say,
    validate,
    voices,
)
from voicehub_cli.console import explain, showing_warnings, tell
from voicehub_cli.families import left_behind
from voicehub_cli.hookspecs import voicehub_commands

_BUILT_IN = {
    "say": say,
    "models": models,
    "options": options,
    "voices": voices,
    "pull": pull,
    "doctor": doctor,
    "run": run,
    "validate": validate,
    "new-plugin": new_plugin,
}
_OMNIRT = {"generate": generate, "profile": profile}


def _parser(wanted: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="voicehub",
        description="Speak with open text-to-speech models, on whatever engine serves them.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=version("voicehub-cli"))
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, module in _BUILT_IN.items():
        add_command(commands, name, module)
    if wanted not in _BUILT_IN or wanted == "doctor":  # the others need not load every plugin
        call_hook(voicehub_commands, commands=commands)
        for name, module in _OMNIRT.items():
            add_command(commands, name, module, is_listed=False)
        parser.epilog = _epilog(commands)
    return parser


def add_command(
    commands: argparse._SubParsersAction[Any], name: str, module: ModuleType, is_listed: bool = True
) -> None:
    """Add the command that a module's docstring, `add_arguments` and `run` make."""
    listing: dict[str, Any] = {"help": module.__doc__} if is_listed else {}
    command = commands.add_parser(name, description=module.__doc__, allow_abbrev=False, **listing)
    module.add_arguments(command)
    command.set_defaults(run=module.run)


def _epilog(commands: argparse._SubParsersAction[Any]) -> str:
    """List OmniRT's commands apart. argparse allows only one group of commands."""
    lines = [
        f"  {name:<18}{command.description}"
        for name, command in sorted(commands.choices.items())
        if name in _OMNIRT or command.get_default("omnirt")
    ]
    status = "Exit status: 0 done, 1 the engine failed, 2 bad input."
    return "\n".join(["OmniRT's commands, with its flags:", *lines, "", status])


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command in `argv`, by default the process's arguments, and return its exit status."""
    words = sys.argv[1:] if argv is None else argv
    arguments = _parser(words[0] if words else None).parse_args(words)
    log = logging.getLogger("voicehub")
    log.setLevel(logging.INFO)
    log.handlers = [logging.StreamHandler()]
    try:
        with showing_warnings():
            status: int = arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The pipe's reader has exited. Python would raise again when it flushes stdout at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        tell("interrupted")
        if argv is None:  # exit at once, and do not wait for a model that is loading
            atexit.register(os._exit, 130)
        return 130
    except (VoiceHubError, OSError) as error:
        for line in [*explain(error), *left_behind().values()]:
            tell(f"error: {line}")
        return 1 if isinstance(error, LLMBackendRequestError) else 2
    return status
