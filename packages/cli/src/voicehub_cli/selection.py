"""Which model a command means: from its flags, the config file, the endpoint, or Piper."""

from __future__ import annotations

import argparse
import os
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import voicehub
from voicehub import InvalidInputError, UnknownModelError, plugin
from voicehub.internal import get_family
from voicehub.plugin import EngineInfo, Inputs
from voicehub_voices.library import ConfigVoice, VoiceLibrary, first_to_clone
from voicehub_voices.stored import StoredVoice

_DEFAULT_CONFIG = "voicehub.yaml"
_DEFAULT_MODEL_TYPES = ("piper", "kokoro")  # the first that is installed


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the flags that `select_model` reads: `--model`, `--endpoint`, `--config` and the rest."""
    group = parser.add_argument_group("model", "An engine's key is read from VOICEHUB_API_KEY.")
    group.add_argument("-m", "--model", help="a checkpoint, or a name from the config file")
    group.add_argument("--model-type", metavar="TYPE", help="its family, if the name does not tell")
    group.add_argument("--backend", help="vllm, sglang, or another that `models` lists")
    group.add_argument("--endpoint", metavar="URL", help="the engine, as http://127.0.0.1:8091")
    group.add_argument("--codec", help="a token family's codec: a name or a folder")
    group.add_argument("--device", help="for what runs in this process, such as cpu or cuda")
    group.add_argument("--timeout", type=float, metavar="SECONDS", help="for each request")
    group.add_argument(
        "--voices-dir", metavar="DIR", help="the folder of stored voices; by default the config's"
    )
    add_config_argument(group)


def add_config_argument(parser: argparse._ActionsContainer) -> None:
    """Add `--config`, which `read_config` reads."""
    parser.add_argument(
        "--config", metavar="FILE", help=f"by default {_DEFAULT_CONFIG}, if present"
    )


def read_config(arguments: argparse.Namespace) -> voicehub.ConfigFile | None:
    """The config file that `--config` names, or else `voicehub.yaml` if it exists."""
    if arguments.config is None and not Path(_DEFAULT_CONFIG).is_file():
        return None
    return voicehub.ConfigFile(arguments.config or _DEFAULT_CONFIG)


def flag_inputs(arguments: argparse.Namespace) -> Inputs:
    """The files that choosing a model and a voice reads: the config file and the stored voices."""
    config = read_config(arguments)
    store = VoiceLibrary(config, getattr(arguments, "voices_dir", None)).store
    return Inputs(config and config.path, store and [*store.folder.glob("*.voice.zip")])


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
    """The model that the flags and the config file choose. Nothing is loaded yet.

    Args:
        arguments: The parsed flags. If `voice` names a voice of the config file, the model gets
            that voice's options, and `arguments.voice` is set to None. If it names a stored one,
            the model is one that clones, and `read_options` then gives the voice's options.
        config: What `read_config` returned.
        name: Replaces `--model`.
        ask: Whether to ask the endpoint for the model or backend that the flags leave out.
    """
    named = getattr(arguments, "voice", None)
    voice = named and VoiceLibrary(config, getattr(arguments, "voices_dir", None)).find(named)
    config = config if config and config.models else None
    if isinstance(voice, ConfigVoice) and not name and arguments.model in (None, voice.model):
        name, arguments.voice = voice.name, None
    model = _load(arguments, config, name, ask)
    if isinstance(voice, StoredVoice):
        is_named = name or arguments.model or arguments.model_type or arguments.endpoint
        models = _then_the_others(model, arguments, None if is_named else config)
        model, arguments.stored_voice = first_to_clone(voice, models)
    return model


def _then_the_others(
    first: voicehub.TTSModel, arguments: argparse.Namespace, config: voicehub.ConfigFile | None
) -> Iterator[voicehub.TTSModel]:
    """The config's models in turn. `arguments.model` names the last one that was asked for."""
    yield first
    for name in config.models[1:] if config else ():
        arguments.model = name
        yield _load(arguments, config, None, ask=False)


def _load(
    arguments: argparse.Namespace, config: voicehub.ConfigFile | None, name: str | None, ask: bool
) -> voicehub.TTSModel:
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
        found = (t for t in _DEFAULT_MODEL_TYPES if voicehub.list_llm_backend_support(model_type=t))
        if not (model_type := next(found, None)):
            raise InvalidInputError("Name a model with -m, or install VoiceHub's piper extra.")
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
            engines = [record for record in family.records if record.backend != "native"]
            if len(engines) > 1 and not family.default_backend:
                settings["backend"] = ask_endpoint(arguments).backend
        return load(llm_backend_config=settings)
    except UnknownModelError as error:
        if config and not model_type:
            names = ", ".join((*config.models, *config.voices))
            raise UnknownModelError(f"{error} {config.path} names: {names}.") from None
        raise


def ask_endpoint(arguments: argparse.Namespace) -> EngineInfo:
    """What serves at `--endpoint`."""
    given = {name: value for name, value in _settings(arguments).items() if value is not None}
    given.pop("backend", None)
    with closing(plugin.EngineClient(**given)) as client:
        return client.probe()
