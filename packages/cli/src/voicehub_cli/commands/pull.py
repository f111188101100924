"""Fetch all that a model or the config needs, so that it runs with no network."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import voicehub
from voicehub import VoiceHubError
from voicehub_cli.console import explain, show, show_json, tell
from voicehub_cli.flags import add_check_argument, add_model_arguments, read_choice, read_config
from voicehub_cli.needs import Need, gateway_rules, needs_of
from voicehub_voices import ModelChoice

_STATES = {True: "on disk", False: "missing", None: "unknown"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the flags of `pull`."""
    parser.add_argument("--verify", action="store_true", help="only report what is missing")
    parser.add_argument(
        "--voice", action="append", default=[], metavar="NAME", help="also this; may be repeated"
    )
    add_check_argument(parser)
    parser.add_argument("--json", action="store_true", help="print the state of each, by name")
    add_model_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    """Fetch or look for each thing. One that fails stops no other, and the exit status is 1."""
    states: dict[str, str] = {}
    for model, needs in _models(arguments):
        for need in needs:
            if need.name not in states:
                states[need.name] = _STATES[need.is_on_disk() if arguments.verify else _pull(need)]
                if not arguments.json:
                    show(f"{need.name}: {states[need.name]}")
        if model.is_loaded and model.llm_backend == "native":
            with suppress(VoiceHubError, OSError):  # it may be a file too, with speakers' names
                model.list_voices()
        model.unload()  # or the machine would need the memory for all of them
    if arguments.json:
        show_json(states)
    elif not states:
        tell("Nothing is needed: the engines have the files.")
    return int(_STATES[False] in states.values())


def _pull(need: Need) -> bool:
    try:
        need.load()
    except (VoiceHubError, OSError) as error:
        for line in explain(error):
            tell(f"error: {need.name}: {line}")
        return False
    return True


def _models(arguments: argparse.Namespace) -> Iterator[tuple[voicehub.TTSModel, list[Need]]]:
    """Each model, with what it needs.

    As for `serve`, the flags apply to the first, and one that is named brings its fallbacks.
    """
    config, choice = read_config(arguments), read_choice(arguments)
    entry = config and choice.entry_in(config)
    owners = config.voices if config else {}
    names = [entry or ""]
    if config and entry:
        names = [owners.get(entry, entry)] if choice.name else list(config.models)
    asked = [voice for voice in arguments.voice if voice not in owners]
    names += [owners[voice] for voice in arguments.voice if voice in owners]
    done: set[str] = set()
    for name in names:
        if name in done:
            continue
        flags = ModelChoice() if done else choice
        done.add(name)
        model = replace(flags, name=name or choice.name).load(config)
        own = config if name else None
        yield model, needs_of(name or model.checkpoint, model, own, asked, arguments.check)
        asked = []
        if isinstance(fallback := gateway_rules(own, name).get("fallback"), str):
            names.append(owners.get(fallback, fallback))
