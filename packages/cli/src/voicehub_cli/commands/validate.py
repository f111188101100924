"""Check a request, an OmniRT profile or a config file, without any engine."""

from __future__ import annotations

import argparse
import warnings

import voicehub
from voicehub import InvalidInputError, VoiceHubError, plugin
from voicehub_cli.console import explain, show, show_json, tell
from voicehub_cli.flags import add_config_argument, read_config
from voicehub_cli.hookspecs import voicehub_config_problems
from voicehub_cli.requests import profile
from voicehub_cli.requests.file import RequestFile
from voicehub_cli.requests.problems import Source, raise_all


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the flags of `validate`."""
    parser.add_argument("file", metavar="FILE")
    parser.add_argument("--profile", metavar="FILE", help="to check a request with")
    parser.add_argument("--json", action="store_true", help="print the findings")
    add_config_argument(parser)


def run(arguments: argparse.Namespace, kind: str | None = None) -> int:
    """Check the file as this `kind` of file; by default, as the kind that its keys suggest."""
    problems: list[str] = []
    try:
        document = plugin.Document(arguments.file)
        kind = kind or _kind(document.data)
        if kind == "request":
            RequestFile(arguments.file, profile=arguments.profile, config=read_config(arguments))
        elif kind == "profile":
            for name in profile.check(Source(document, problems)):
                tell(f"warning: no installed plugin has {name}, so its config is not checked.")
        else:
            problems += _config_problems(voicehub.ConfigFile(arguments.file))
    except (VoiceHubError, OSError) as error:
        problems += explain(error)
    if arguments.json:
        show_json({"ok": not problems, "kind": kind, "problems": list(dict.fromkeys(problems))})
    raise_all(problems)
    if not arguments.json:
        show(f"{arguments.file}: a valid {kind}")
    return 0


def _kind(data: object) -> str:
    keys = data if isinstance(data, dict) else {}
    if "name" in keys or (isinstance(keys.get("models"), list) and "voices" not in keys):
        return "profile"
    return "config file" if {"models", "voices", "server"} & set(keys) else "request"


def _config_problems(config: voicehub.ConfigFile) -> list[str]:
    problems = []
    for name in (*config.models, *config.voices):
        place = ("voices" if name in config.voices else "models", name, "options")
        try:
            model = config.load(name, api_key_env="", headers_env={})
        except VoiceHubError as error:
            problems += explain(error)
            continue
        try:
            model.plan()
        except (VoiceHubError, OSError) as error:
            # An error that names no option is about a missing one, which a call may supply.
            if isinstance(error, OSError) or error.option:
                problems.append(str(config.error(place, explain(error)[0])))
        try:
            config.load(name)
        except InvalidInputError as error:  # secrets may be set only where the file is used
            warnings.warn(str(error), voicehub.VoiceHubWarning, stacklevel=1)
    found = plugin.call_hook(voicehub_config_problems, config=config)
    return problems + [problem for some in found for problem in some]
