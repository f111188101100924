"""A call's options, from flags and from `-O name=value`."""

import argparse
import json
from collections.abc import Mapping
from typing import Any

from voicehub import InvalidInputError
from voicehub.internal import merge
from voicehub_voices.stored import StoredVoice

_FLAGS: dict[str, tuple[type, str, str]] = {
    "voice": (str, "NAME", "one that `voices` lists, or a voice of the config file"),
    "language": (str, "NAME", "by name or code"),
    "instruct": (str, "TEXT", "how to speak, in words"),
    "reference_audio": (str, "CLIP", "a recording to clone: a file or a URL"),
    "reference_text": (str, "TEXT", "the exact words of that recording"),
    "speed": (float, "FACTOR", "0.25 to 4"),
    "seed": (int, "N", "seeds the sampler"),
    "text_format": (str, "FORMAT", "plain, markdown or ssml"),
    "unreadable": (str, "ACTION", "skip leaves out text that cannot be said; error by default"),
}
_SWITCHES = ("spoken_forms", "word_timings")


def add_option_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the flags of the common speech options, and `-O name=value` for any other."""
    group = parser.add_argument_group("options", "`voicehub options TYPE` lists a family's own.")
    for name, (kind, metavar, meaning) in _FLAGS.items():
        group.add_argument(f"--{name.replace('_', '-')}", type=kind, metavar=metavar, help=meaning)
    group.add_argument(
        "--spoken-forms",
        action=argparse.BooleanOptionalAction,
        help="say figures and abbreviations as a reader would; on for models that cannot",
    )
    group.add_argument(
        "--word-timings",
        action=argparse.BooleanOptionalAction,
        help="time each word; on for subtitles",
    )
    group.add_argument(
        "-O", "--option", action="append", default=[], metavar="NAME=VALUE", help="any option"
    )


def read_options(arguments: argparse.Namespace, schema: Mapping[str, Any]) -> dict[str, Any]:
    """The options that the flags set, with each `-O` value parsed as `schema` requires.

    Raises:
        InvalidInputError: An `-O` is malformed, or an option is given twice.
    """
    flags = {name: getattr(arguments, name, None) for name in (*_FLAGS, *_SWITCHES)}
    options = {name: value for name, value in flags.items() if value is not None}
    for option in arguments.option:
        name, equals, value = option.partition("=")
        name = name.strip().replace("-", "_")
        if not equals or not name:
            raise InvalidInputError(f"-O takes name=value, not {option!r}.")
        if name in options or {name, *options} >= {"voice", "speaker"}:
            raise InvalidInputError(f"The option {name} is given twice.")
        if name == "output_file":
            raise InvalidInputError("Name the output with -o.")
        # A string option is never parsed, so that a voice called 42 stays a name.
        kind = schema["properties"].get(name, {}).get("type", "string")
        options[name] = value if kind == "string" else parse_value(value)
    return with_stored_voice(options, arguments)


def with_stored_voice(options: dict[str, Any], arguments: argparse.Namespace) -> dict[str, Any]:
    """The options, with the clip in place of a `voice` that `select_model` found to be stored."""
    if (stored := getattr(arguments, "stored_voice", None)) is None:
        return options
    rest = {name: value for name, value in options.items() if name != "voice"}
    StoredVoice.check_beside(rest)
    return merge([stored, rest])


def parse_value(value: str) -> Any:
    """Read a flag's value as JSON, a number or a boolean; else leave it as text."""
    for parse in (json.loads, float, lambda word: json.loads(word.lower())):
        try:
            return parse(value)
        except (ValueError, RecursionError):
            continue
    return value  # validation will name the type that was expected
