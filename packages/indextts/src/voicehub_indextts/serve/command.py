"""Writes a config file from OmniRT's variables, and hands it to `voicehub serve`."""

from __future__ import annotations

import argparse
import json
import os
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from voicehub import OptionalDependencyError
from voicehub_indextts.wire import REQUEST_ALIAS


def add_command(commands: argparse._SubParsersAction[Any]) -> None:
    """Add `serve-text2audio` to the subcommands of `voicehub`."""
    parser = commands.add_parser(
        "serve-text2audio",
        description="Serve IndexTTS-2, set up by OMNIRT_INDEXTTS_* variables.",
        epilog="Callers' keys are read from VOICEHUB_SERVER_KEYS, as for `serve`.",
        allow_abbrev=False,
    )
    parser.add_argument("--host", default="127.0.0.1", help="%(default)s by default")
    parser.add_argument(
        "--port", type=int, default=REQUEST_ALIAS.port, help="%(default)s by default"
    )
    parser.add_argument("--no-auth", action="store_true", help="listen beyond loopback with no key")
    parser.set_defaults(run=partial(_run, commands), omnirt=True)


def _run(commands: argparse._SubParsersAction[Any], arguments: argparse.Namespace) -> int:
    from voicehub_indextts.native.adapter import Native
    from voicehub_indextts.serve.settings import read_settings

    if "serve" not in commands.choices:
        raise OptionalDependencyError("serve-text2audio needs VoiceHub's server extra.")
    config, Native.setup = read_settings(os.environ)
    flags = [f"--host={arguments.host}", f"--port={arguments.port}"]
    flags += ["--no-auth"] if arguments.no_auth else []
    with TemporaryDirectory(prefix="voicehub-") as folder:
        (path := Path(folder, "voicehub.json")).write_text(json.dumps(config))
        serve = commands.choices["serve"].parse_args([*flags, f"--config={path}"])
        status: int = serve.run(serve)
    return status
