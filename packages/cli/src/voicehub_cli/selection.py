"""Which model a command means: from its flags, the config file, the endpoint, or Piper."""

from __future__ import annotations

import argparse
import os
from functools import partial
from pathlib import Path
from typing import Any

import voicehub
from voicehub import InvalidInputError, UnknownModelError
from voicehub.plugin import EngineInfo, get_family, speech_record

_DEFAULT_CONFIG = "voicehub.yaml"
_DEFAULT_MODEL_TYPE = "piper"


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("model", "An engine's key is read from VOICEHUB_API_KEY.")
    group.add_argument("-m", "--model", help="a checkpoint, or a name from the config file")
    group.add_argument("--model-type", metavar="TYPE", help="its family, if the name does not tell")
    group.add_argument("--backend", help="vllm, sglang, or another that `models` lists")
    group.add_argument("--endpoint", metavar="URL", help="the engine, as http://127.0.0.1:8091")
    group.add_argument("--codec", help="a token family's codec: a name or a folder")
    group.add_argument("--device", help="for what runs in this process, such as cpu or cuda")
    group.add_argument("--timeout", type=float, metavar="SECONDS", help="for each request")
    add_config_argument(group)


def add_config_argument(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--config", metavar="FILE", help=f"by default {_DEFAULT_CONFIG}, if present"
    )


def read_config(arguments: argparse.Namespace) -> voicehub.ConfigFile | None:
    if arguments.config is None and not Path(_DEFAULT_CONFIG).is_file():
        return None
    return voicehub.ConfigFile(arguments.config or _DEFAULT_CONFIG)


def _settings(arguments: argparse.Namespace) -> dict[str, Any]:
    key = os.environ.get("VOICEHUB_API_KEY", "").strip() or None
    flags = {name: getattr(arguments, name) for name in ("backend", "endpoint", "timeout")}
    return {**flags, "api_key": key}


def select_model(
    arguments: argparse.Namespace,
    config: voicehub.ConfigFile | None,
    name: str | None = None,
    *,
    ask: bool = True,
) -> voicehub.TTSModel:
    """`name` stands in for `--model`. A `--voice` that the config file names is used up here.

    What the flags leave open is asked of the endpoint, unless `ask` is false.
    """
    config = config if config and config.models else None
    voices, voice = config.voices if config else {}, getattr(arguments, "voice", None)
    if not name and voice in voices and arguments.model in (None, voices[voice]):
        name, arguments.voice = voice, None
    name, model_type, settings = name or arguments.model, arguments.model_type, _settings(arguments)
    if config and (name in (*config.models, *config.voices) or not (name or model_type)):
        codec = arguments.codec
        codec = str(Path(codec).absolute()) if codec and Path(codec).exists() else codec
        return config.load(
            name, model_type=model_type, codec=codec, device=arguments.device, **settings
        )
    if not settings["endpoint"]:
        del settings["api_key"]
    elif not (name or model_type):
        if not ask:
            raise InvalidInputError("Name the model that the endpoint serves.")
        engine = ask_endpoint(arguments)
        if len(engine.models) != 1:
            raise InvalidInputError(
                f"Name the model with -m. Served: {', '.join(engine.models) or 'none'}."
            )
        name, settings["backend"] = engine.models[0], settings["backend"] or engine.backend
    if not (name or model_type):
        if not voicehub.list_llm_backend_support(model_type=_DEFAULT_MODEL_TYPE):
            raise InvalidInputError("Name a model with -m, or install VoiceHub's piper extra.")
        model_type = _DEFAULT_MODEL_TYPE
    load = partial(
        voicehub.AutoModelForTextToSpeech.from_pretrained,
        name,
        model_type=model_type,
        codec_name_or_path=arguments.codec,
        device=arguments.device or "auto",
    )
    try:
        if ask and settings["endpoint"] and not settings["backend"]:
            family = get_family(load().model_type)
            if len(family.records) > 1 and not family.default_backend:
                settings["backend"] = ask_endpoint(arguments).backend
        return load(llm_backend_config=settings)
    except UnknownModelError as error:
        if config and not model_type:
            names = ", ".join((*config.models, *config.voices))
            raise UnknownModelError(f"{error} {config.path} names: {names}.") from None
        raise


def ask_endpoint(arguments: argparse.Namespace) -> EngineInfo:
    """What serves at `--endpoint`, asked through a pairing that exists only for the question."""
    record = speech_record("any-engine", "openai", "unknown")
    voicehub.register_llm_backend_support(record)
    try:
        settings = _settings(arguments) | {"backend": record.backend}
        with voicehub.AutoModelForTextToSpeech.from_pretrained(
            "unknown", model_type=record.model_type, llm_backend_config=settings
        ) as model:
            return model.probe()
    finally:
        voicehub.unregister_llm_backend_support(record.model_type, record.backend)
