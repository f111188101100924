"""A call's options, from flags and from `-O name=value`."""

import argparse
import json
from collections.abc import Mapping
from typing import Any

from voicehub import InvalidInputError

_FLAGS: dict[str, tuple[type, str, str]] = {
    "voice": (str, "NAME", "one that `voices` lists, or a voice of the config file"),
    "language": (str, "NAME", "by name or code"),
    "instruct": (str, "TEXT", "how to speak, in words"),
    "reference_audio": (str, "CLIP", "a recording to clone: a file or a URL"),
    "reference_text": (str, "TEXT", "the exact words of that recording"),
    "speed": (float, "FACTOR", "0.25 to 4"),
    "seed": (int, "N", "seeds the sampler"),
}


def add_option_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("options", "`voicehub options TYPE` lists a family's own.")
    for name, (kind, metavar, meaning) in _FLAGS.items():
        group.add_argument(f"--{name.replace('_', '-')}", type=kind, metavar=metavar, help=meaning)
    group.add_argument(
        "-O", "--option", action="append", default=[], metavar="NAME=VALUE", help="any option"
    )


def read_options(arguments: argparse.Namespace, schema: Mapping[str, Any]) -> dict[str, Any]:
    options = {name: value for name in _FLAGS if (value := getattr(arguments, name)) is not None}
    for option in arguments.option:
        name, equals, value = option.partition("=")
        name = name.strip().replace("-", "_")
        if not equals or not name:
            raise InvalidInputError(f"-O takes name=value, not {option!r}.")
        if name in options or {name, *options} >= {"voice", "speaker"}:
            raise InvalidInputError(f"The option {name} is given twice.")
        if name == "output_file":
            raise InvalidInputError("Name the output with -o.")
        # The schema decides, so that a voice called 42 stays a name.
        kind = schema["properties"].get(name, {}).get("type", "string")
        options[name] = value if kind == "string" else _parse(value)
    return options


def _parse(value: str) -> Any:
    for parse in (json.loads, float, lambda word: json.loads(word.lower())):
        try:
            return parse(value)
        except (ValueError, RecursionError):
            continue
    return value  # the schema will say what it should have been
