"""Serve the models over OpenAI's speech API, with a playground at /."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING, Any

from voicehub.plugin import call_hook, hookspec
from voicehub_cli import add_model_arguments
from voicehub_cli.internal import read_choice, read_config
from voicehub_server.hangup import Hangup
from voicehub_voices import ModelChoice

if TYPE_CHECKING:
    from voicehub import ConfigFile, TTSModel


@hookspec
def voicehub_serve_flags(flags: argparse._ArgumentGroup) -> None:
    """Add flags to `voicehub serve`. Each sets the key of `voicehub_settings` that it is named for.

    Every command calls this as it starts, so it should import nothing.
    """


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the flags of `voicehub serve`."""
    group = parser.add_argument_group(
        "gateway",
        "Callers' keys are read from VOICEHUB_SERVER_KEYS, with commas between them. "
        "The config file's server section has more settings.",
    )
    group.add_argument("--host", help="the address to listen on; 127.0.0.1 by default")
    group.add_argument("--port", type=int, help="8000 by default; 0 takes a free one")
    group.add_argument("--no-auth", action="store_true", help="listen beyond loopback with no key")
    group.add_argument(
        "--allowed-host",
        dest="allowed_hosts",
        action="append",
        metavar="NAME",
        help="with no key, a name by which callers reach the gateway; may be repeated",
    )
    group.add_argument(
        "--concurrency",
        type=int,
        metavar="N",
        help="requests at once, for each model that can do more than one",
    )
    group.add_argument("--queue", type=int, metavar="N", help="requests that may wait, per model")
    group.add_argument(
        "--reference-domain",
        dest="reference_domains",
        action="append",
        metavar="DOMAIN",
        help="let callers give clips as URLs on this domain; may be repeated",
    )
    call_hook(voicehub_serve_flags, flags=group)
    add_model_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    """Serve until a signal, and return the exit status."""
    hangup = Hangup()  # before the imports, which take a while
    from voicehub import ConfigFile
    from voicehub_server.gateway import Gateway
    from voicehub_server.keys.ring import Keyring
    from voicehub_server.process import bind, serve
    from voicehub_server.settings import read_settings, settings_type

    config, choice = read_config(arguments), read_choice(arguments)
    keys = settings_type().model_fields
    flags = {name: value for name, value in vars(arguments).items() if name in keys}
    settings = read_settings(config, flags)
    may_be_open = bool(Keyring(settings)) or arguments.no_auth

    def read_again() -> dict[str, Any]:
        # By its path, so that a file that has gone is an error, and not a change to Piper.
        again = ConfigFile(config.path) if config else None
        return {"models": _models(choice, again), "config": again, **flags}

    with bind(settings.host, settings.port, beyond_loopback=may_be_open) as socket:
        gateway = Gateway(_models(choice, config), config=config, **flags)
        serve(gateway, socket, read_again, hangup)
    return 0


def _models(choice: ModelChoice, config: ConfigFile | None) -> dict[str, TTSModel]:
    """The model that the flags name, or else the config file's. Flags apply only to the first."""
    first = choice.load(config)
    if config and (entry := choice.entry_in(config)):
        others = () if choice.name else config.models[1:]
        return {entry: first, **{name: ModelChoice(name).load(config) for name in others}}
    name = first.model_type
    while config and name in (*config.models, *config.voices):  # it would get that entry's options
        name += "-2"
    return {name: first}
