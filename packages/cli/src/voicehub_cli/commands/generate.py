"""Speak a request that is given as flags, like `run`."""

from __future__ import annotations

import argparse
from typing import Any

from voicehub import InvalidInputError, plugin
from voicehub.plugin import RequestAlias
from voicehub_cli.commands.run import add_overwrite_argument, speak
from voicehub_cli.console import show, show_json, shown_warnings
from voicehub_cli.flags import add_check_argument, flag_of, parse_value
from voicehub_cli.requests import omnirt
from voicehub_cli.requests.file import RequestFile

_REQUIRED = ("task", "model", "prompt")
_INPUTS = {
    "prompt": ("TEXT", "the text to speak"),
    "audio": ("CLIP", "a recording to clone"),
    "reference_text": ("TEXT", "the exact words of that recording"),
}
#: Keys that get no flag: the name is taken, or the value is a secret that `ps` would show.
_NO_FLAG = (
    *("config", "task", "model", "backend", *_INPUTS),
    *("dry_run", "json", "help", "overwrite", "check", "api_key"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the fixed flags, and one for each `config` key of each installed model."""
    installed = omnirt.aliases()
    parser.add_argument("--config", metavar="FILE", help="a request file, in place of the flags")
    parser.add_argument("--task", choices=[omnirt.TASK])
    parser.add_argument("--model", choices=list(installed), help="each comes with its family")
    parser.add_argument(
        "--backend", choices=omnirt.ACCELERATORS["enum"], help="the accelerator, for the report"
    )
    for key, (metavar, meaning) in _INPUTS.items():
        parser.add_argument(flag_of(key), metavar=metavar, help=meaning)
    parser.add_argument("--dry-run", action="store_true", help="check the request, and stop")
    add_overwrite_argument(parser)
    add_check_argument(parser)
    parser.add_argument("--json", action="store_true", help="print the report")

    models: dict[str, list[str]] = {}
    for name, (_, alias) in installed.items():
        for key in _keys(alias):
            models.setdefault(key, []).append(name)
    group = parser.add_argument_group("settings", "The keys of a request file's config section.")
    for key, names in models.items():
        group.add_argument(
            flag_of(key),
            action=_Setting,
            dest=key,
            default=argparse.SUPPRESS,
            metavar="VALUE",
            help="any model" if len(names) == len(installed) else ", ".join(names),
        )
    parser.set_defaults(settings={})


class _Setting(argparse.Action):
    """Collects flags in `settings`, so that a plugin's key cannot replace a fixed argument."""

    def __call__(self, _: Any, namespace: argparse.Namespace, value: Any, __: Any = None) -> None:
        namespace.settings = {**namespace.settings, self.dest: value}


def run(arguments: argparse.Namespace) -> int:
    """Check the request and, unless this is a dry run, speak it."""
    document = _from_flags(arguments) if arguments.config is None else _from_file(arguments)
    request = RequestFile(document, overwrite=arguments.overwrite, check=arguments.check)
    if not arguments.dry_run:
        return speak(request, as_json=arguments.json)
    if arguments.json:
        show_json(request.report | {"ok": True, "warnings": list(shown_warnings)})
    else:
        show("The request is valid.")
    return 0


def _keys(alias: RequestAlias) -> list[str]:
    return [key for key in omnirt.config_schema(alias)["properties"] if key not in _NO_FLAG]


def _from_file(arguments: argparse.Namespace) -> plugin.Document:
    given = [key for key in ("task", "model", *_INPUTS) if getattr(arguments, key) is not None]
    if flags := ", ".join(map(flag_of, [*given, *arguments.settings])):
        raise InvalidInputError(f"--config holds the whole request, so {flags} would be ignored.")
    return omnirt.with_accelerator(plugin.Document(arguments.config), arguments.backend)


def _from_flags(arguments: argparse.Namespace) -> plugin.Document:
    from voicehub_cli.requests.inline import InlineDocument

    if missing := [flag_of(key) for key in _REQUIRED if getattr(arguments, key) is None]:
        raise InvalidInputError(f"Give {' and '.join(missing)}, or a request file with --config.")
    model_type, alias = omnirt.aliases()[arguments.model]
    if foreign := [flag_of(key) for key in arguments.settings if key not in _keys(alias)]:
        raise InvalidInputError(
            f"{alias.name} would ignore {', '.join(foreign)}. "
            f"It takes: {', '.join(map(flag_of, _keys(alias)))}."
        )
    rules = omnirt.key_rules(alias, model_type)
    data = {key: getattr(arguments, key) for key in ("task", "model", "backend")}
    data["inputs"] = {key: getattr(arguments, key) for key in _INPUTS}
    # A string key is never parsed, so that a voice called 42 stays a name.
    data["config"] = {
        key: value if "string" in rules[key].get("type", ()) else parse_value(value)
        for key, value in arguments.settings.items()
    }
    return InlineDocument(data, flag_of)
