"""VoiceHub's own request format: the flags of `voicehub say`, as keys."""

from __future__ import annotations

from pathlib import Path

import voicehub
from voicehub import InvalidInputError
from voicehub_cli import texts
from voicehub_cli.requests.problems import MAPPING, SECONDS, TEXT, Source, closed
from voicehub_cli.requests.request import Origin, Request
from voicehub_voices import ModelChoice, VoiceLibrary
from voicehub_voices.internal import MODEL_SETTINGS

_MODEL = ("model", "model_type", "backend", "endpoint", "codec", "device")
_SCHEMA = closed(
    version={"enum": [1]},
    text={"type": "string"},
    text_file=TEXT,
    **dict.fromkeys(_MODEL, TEXT),
    **{name: {} for name in MODEL_SETTINGS},  # the family checks them
    timeout=SECONDS,
    options=MAPPING,
    output=TEXT,
    stream={"type": "boolean"},
    accelerator=TEXT,
)
_MAX_TEXT_BYTES = 2**20


def read(source: Source, config: voicehub.ConfigFile | None) -> Request | None:
    """Build the request. Mistakes go to `source`, and None means that they left too little."""
    data, document = source.data, source.document
    named = set(data) & set(_MODEL) if isinstance(data, dict) else set()
    if not source.check(_SCHEMA, data):
        return None
    if ("text" in data) == ("text_file" in data):
        if "text" in data or not source.problems:
            source.add(("text",), "give either text or text_file.")
        return None
    written, implied = dict(data.get("options", {})), {}
    text_key, text, voice = "text" if "text" in data else "text_file", data.get("text"), None
    if text_file := text is None and document.folder / data["text_file"]:
        with source.guard((text_key,)):
            implied = {} if "text_format" in written else texts.format_of(text_file)
            text = _read_text(text_file)
    if source.problems and not (named & {"model", "model_type"} and named <= set(data)):
        return None  # an invalid key may have been meant to choose the model
    name = written.pop("voice") if isinstance(written.get("voice"), str) else None
    with source.guard(("model",)):
        library = VoiceLibrary(config, choice=_choice(source, config))
        voice = library.voice(name).with_options(implied)
    if voice is None or text is None:
        return None
    origins: dict[str, Origin] = {
        "text": (source, (text_key,)),
        "output_file": (source, ("output",)),
    }
    if name is not None:
        origins["voice"] = source, ("options", "voice")
    options = {}
    for key, value in written.items():
        for option, located in document.options({key: value}, voice.model.support.schema).items():
            if option in origins:
                source.add(("options", key), f"{option} is set elsewhere in the file.")
            else:
                options[option], origins[option] = located, (source, ("options", key))
    target = data.get("output", f"{document.path.stem}.wav")
    return Request(
        voice,
        text,
        options,
        Path(target) if "://" in target else document.folder / Path(target).expanduser(),
        origins,
        data.get("stream", False),
        {key: data[key] for key in {"accelerator"} & set(data)},
        is_unnamed="output" not in data,
        voice_name=name,
        read=[text_file, library.inputs],
    )


def _choice(source: Source, config: voicehub.ConfigFile | None) -> ModelChoice:
    """The model that the request names. Its paths are relative to the request."""
    settings = {key: source.data.get(key) for key in (*_MODEL, *MODEL_SETTINGS, "timeout")}
    name, codec, local = settings.pop("model"), settings.pop("codec"), source.document.local
    if name and not (config and ModelChoice(name).entry_in(config)):
        name = local(name)
    return ModelChoice(name, codec=codec and local(codec), ask=False, **settings)


def _read_text(path: Path) -> str:
    if path.stat().st_size > _MAX_TEXT_BYTES:
        raise InvalidInputError(f"{path} is over 1 MiB. For a book, use voicehub narrate.")
    return texts.whole(texts.from_file(path))
