"""Parses the command line, runs one command, and turns errors into exit codes."""

import argparse
import atexit
import logging
import os
import sys
import warnings
from collections.abc import Sequence
from importlib.metadata import version

from voicehub import LLMBackendRequestError, VoiceHubError
from voicehub.plugin import call_hook
from voicehub_cli.commands import doctor, models, new_plugin, options, run, say, validate, voices
from voicehub_cli.console import explain, tell

_BUILT_IN = {
    "say": say,
    "models": models,
    "options": options,
    "voices": voices,
    "doctor": doctor,
    "run": run,
    "validate": validate,
    "new-plugin": new_plugin,
}


def _parser(wanted: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="voicehub",
        description="Speak with open text-to-speech models, on whatever engine serves them.",
        epilog="Exit status: 0 done, 1 the engine failed, 2 bad input.",
    )
    parser.add_argument("--version", action="version", version=version("voicehub-cli"))
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, module in _BUILT_IN.items():
        command = commands.add_parser(
            name, help=module.__doc__, description=module.__doc__, allow_abbrev=False
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    if wanted not in _BUILT_IN or wanted == "doctor":  # the others need not load every plugin
        call_hook("voicehub_commands", commands=commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    arguments = _parser(words[0] if words else None).parse_args(words)
    log = logging.getLogger("voicehub")
    log.setLevel(logging.INFO)
    log.handlers = [logging.StreamHandler()]
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: tell(f"warning: {message}")
            status: int = arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has gone. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        tell("interrupted")
        if argv is None:  # Python's shutdown can abort while a model loads on another thread
            atexit.register(os._exit, 130)
        return 130
    except (VoiceHubError, OSError) as error:
        for line in explain(error):
            tell(f"error: {line}")
        return 1 if isinstance(error, LLMBackendRequestError) else 2
    return status
