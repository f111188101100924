"""Serve the models over OpenAI's speech API, with a playground at /."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from voicehub_cli import add_model_arguments, read_config, select_model

if TYPE_CHECKING:
    from voicehub import ConfigFile, TTSModel

_SETTINGS = ("host", "port", "concurrency", "queue", "reference_domains")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "gateway",
        "Callers' keys are read from VOICEHUB_SERVER_KEYS, with commas between them. "
        "The config file's server section has more settings.",
    )
    group.add_argument("--host", help="the address to listen on; 127.0.0.1 by default")
    group.add_argument("--port", type=int, help="8000 by default; 0 takes a free one")
    group.add_argument("--no-auth", action="store_true", help="listen beyond loopback with no key")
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
    add_model_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    from voicehub_server.access import read_keys
    from voicehub_server.gateway import Gateway
    from voicehub_server.process import bind, serve
    from voicehub_server.settings import read_settings

    config = read_config(arguments)
    flags = {name: getattr(arguments, name) for name in _SETTINGS}
    settings = read_settings(config, flags)
    may_be_open = bool(read_keys(settings.keys_env)) or arguments.no_auth
    with bind(settings.host, settings.port, beyond_loopback=may_be_open) as socket:
        serve(Gateway(_models(arguments, config), config=config, **flags), socket, settings)
    return 0


def _models(arguments: argparse.Namespace, config: ConfigFile | None) -> dict[str, TTSModel]:
    """The one that the flags name, or all of the config file's. Flags change only the first."""
    first = select_model(arguments, config)
    if config is None or not config.models:
        return {first.model_type: first}
    if arguments.model in (names := (*config.models, *config.voices)):
        return {arguments.model: first}
    if arguments.model or arguments.model_type:
        name = first.model_type
        while name in names:  # or it would be given that entry's options and voices
            name += "-2"
        return {name: first}
    add_model_arguments(parser := argparse.ArgumentParser())
    others = {name: select_model(parser.parse_args([]), config, name) for name in config.models[1:]}
    return {config.models[0]: first, **others}
