"""The flags that commands share: which model, which voice, and the options of a call."""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from typing import Any

import voicehub
from voicehub import InvalidInputError
from voicehub_voices import ModelChoice, Voice, VoiceLibrary
from voicehub_voices.internal import MODEL_SETTINGS

_DEFAULT_CONFIG = "voicehub.yaml"
_OPTIONS: dict[str, tuple[type, str, str]] = {
    "language": (str, "NAME", "by name or code"),
    "instruct": (str, "TEXT", "how to speak, in words"),
    "reference_audio": (str, "CLIP", "a recording to clone: a file or a URL"),
    "reference_text": (str, "TEXT", "the exact words of that recording"),
    "speed": (float, "FACTOR", "0.25 to 4"),
    "seed": (int, "N", "seeds the sampler"),
    "text_format": (str, "FORMAT", "tagged (the default), plain, markdown or ssml"),
    "unreadable": (str, "ACTION", "skip leaves out text that cannot be said; error by default"),
}
_SWITCHES = {
    "spoken_forms": "say figures and abbreviations as a reader would; on for models that cannot",
    "word_timings": "time each word; on for subtitles",
}


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the flags that choose a model: `--model`, `--endpoint`, `--config` and the rest."""
    group = parser.add_argument_group("model", "An engine's key is read from VOICEHUB_API_KEY.")
    group.add_argument("-m", "--model", help="a checkpoint, or a name from the config file")
    group.add_argument("--model-type", metavar="TYPE", help="its family, if the name does not tell")
    group.add_argument("--backend", help="vllm, sglang, or another that `models` lists")
    group.add_argument("--endpoint", metavar="URL", help="the engine, as http://127.0.0.1:8091")
    group.add_argument("--codec", help="a token family's codec: a name or a folder")
    group.add_argument("--device", help="for what runs in this process, such as cpu or cuda")
    for name, (kind, meaning) in MODEL_SETTINGS.items():
        group.add_argument(flag_of(name), type=kind, help=meaning)
    group.add_argument("--timeout", type=float, metavar="SECONDS", help="for each piece of text")
    group.add_argument(
        "--voices-dir", metavar="DIR", help="the folder of stored voices; by default the config's"
    )
    add_config_argument(group)


def add_config_argument(parser: argparse._ActionsContainer) -> None:
    """Add `--config`, which `read_config` reads."""
    parser.add_argument(
        "--config", metavar="FILE", help=f"by default {_DEFAULT_CONFIG}, if present"
    )


def add_option_arguments(parser: argparse.ArgumentParser) -> None:
    """Add `--voice`, the flags of the common options, and `-O name=value` for any other."""
    group = parser.add_argument_group("options", "`voicehub options TYPE` lists a family's own.")
    group.add_argument(
        "--voice", metavar="NAME", help="one that `voices` lists, or a voice of the config file"
    )
    for name, (kind, metavar, meaning) in _OPTIONS.items():
        group.add_argument(flag_of(name), type=kind, metavar=metavar, help=meaning)
    for name, meaning in _SWITCHES.items():
        group.add_argument(flag_of(name), action=argparse.BooleanOptionalAction, help=meaning)
    group.add_argument(
        "-O", "--option", action="append", default=[], metavar="NAME=VALUE", help="any option"
    )


def add_conversion_arguments(parser: argparse.ArgumentParser) -> None:
    """Add `--format`, `--sample-rate` and `--loudness`."""
    group = parser.add_argument_group("audio", "Audio that is converted peaks at -3 dB at most.")
    group.add_argument(
        "--format", type=str.lower, help="wav, flac, mp3, opus, aac, pcm, ulaw or alaw"
    )
    group.add_argument("--sample-rate", type=int, metavar="HZ", help="by default the model's")
    group.add_argument(
        "--loudness", default="off", metavar="LUFS", help="as -20; by default the model's"
    )


def parse_loudness(flag: str) -> float | None:
    """A level in dB, or None for the word off."""
    try:
        return None if flag.lower() == "off" else float(flag)
    except ValueError:
        raise InvalidInputError(
            f"--loudness takes a level such as -20, or off, not {flag!r}."
        ) from None


def add_check_argument(parser: argparse._ActionsContainer) -> None:
    """Add `--check` and `--no-check`. With neither, the value is None."""
    meaning = "listen, and redo what is wrong; on for whole speech, if the model can skip words"
    parser.add_argument("--check", action=argparse.BooleanOptionalAction, help=meaning)


def flag_of(name: str) -> str:
    """The flag that sets the option of this name."""
    return f"--{name.replace('_', '-')}"


def read_config(arguments: argparse.Namespace) -> voicehub.ConfigFile | None:
    """The config file that `--config` names, or else `voicehub.yaml` if it exists."""
    return voicehub.ConfigFile(path) if (path := _config_path(arguments)) else None


def _config_path(arguments: argparse.Namespace) -> str | None:
    if arguments.config is None and not Path(_DEFAULT_CONFIG).is_file():
        return None
    return arguments.config or _DEFAULT_CONFIG


def read_choice(arguments: argparse.Namespace) -> ModelChoice:
    """The model that the flags choose."""
    names = ("model_type", "backend", "endpoint", "codec", "device", "timeout")
    settings = {name: getattr(arguments, name) for name in (*names, *MODEL_SETTINGS)}
    return ModelChoice(arguments.model, config=_config_path(arguments), **settings)


def read_library(arguments: argparse.Namespace) -> VoiceLibrary:
    """The voices that the flags let a command name. Closing it closes their models."""
    return VoiceLibrary(folder=arguments.voices_dir, choice=read_choice(arguments))


def read_voice(arguments: argparse.Namespace, library: VoiceLibrary | None = None) -> Voice:
    """The voice that the flags describe. With no `library`, the caller closes its model."""
    voice = (library or read_library(arguments)).voice(arguments.voice)
    return voice.with_options(read_options(arguments, voice.model))


def read_options(arguments: argparse.Namespace, model: voicehub.TTSModel) -> dict[str, Any]:
    """The options that the flags other than `--voice` set. Each `-O` has the type it needs.

    Raises:
        InvalidInputError: An `-O` is malformed, or an option is given twice.
    """
    flags = {name: getattr(arguments, name) for name in (*_OPTIONS, *_SWITCHES)}
    options = {name: value for name, value in flags.items() if value is not None}
    rules = {"speed": {"type": "number"}, **model.support.schema["properties"]}
    has_voice = arguments.voice is not None
    for option in arguments.option:
        name, equals, value = option.partition("=")
        name = name.strip().replace("-", "_")
        if not equals or not name:
            raise InvalidInputError(f"-O takes name=value, not {option!r}.")
        is_voice = name in ("voice", "speaker")
        if name in options or (is_voice and has_voice):
            raise InvalidInputError(f"The option {name} is given twice.")
        if name == "output_file":
            raise InvalidInputError("Name the output with -o.")
        has_voice = has_voice or is_voice
        # A string option is never parsed, so that a voice called 42 stays a name.
        kind = rules.get(name, {}).get("type", "string")
        options[name] = value if kind == "string" else parse_value(value)
    return options


def parse_value(value: str) -> Any:
    """Read a flag's value as JSON, a number or a boolean; else leave it as text."""
    for parse in (json.loads, float, lambda word: json.loads(word.lower())):
        try:
            return parse(value)
        except (ValueError, RecursionError):
            continue
    return value  # validation will name the type that was expected
