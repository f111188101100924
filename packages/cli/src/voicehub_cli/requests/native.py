"""VoiceHub's own request format: the flags of `voicehub say`, as keys."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

import voicehub
from voicehub import InvalidInputError
from voicehub.plugin import decode_text
from voicehub_cli.requests.problems import MAPPING, SECONDS, TEXT, Source, closed
from voicehub_cli.requests.request import Origin, Request
from voicehub_cli.selection import select_model
from voicehub_cli.speech_options import with_stored_voice

_MODEL = ("model", "model_type", "backend", "endpoint", "codec", "device")
_SCHEMA = closed(
    version={"enum": [1]},
    text={"type": "string"},
    text_file=TEXT,
    **dict.fromkeys(_MODEL, TEXT),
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
    text_key, text, model = "text" if "text" in data else "text_file", data.get("text"), None
    if text_file := text is None and document.folder / data["text_file"]:
        with source.guard((text_key,)):
            text = _read_text(text_file)
    written = dict(data.get("options", {}))
    flags = Namespace(**{key: data.get(key) for key in (*_MODEL, "timeout")})
    flags.voice = written["voice"] if isinstance(written.get("voice"), str) else None
    flags.codec = flags.codec and document.local(flags.codec)
    if flags.model and not (config and flags.model in (*config.models, *config.voices)):
        flags.model = document.local(flags.model)
    if source.problems and not (named & {"model", "model_type"} and named <= set(data)):
        return None  # an invalid key may have been meant to choose the model
    with source.guard(("model",)):
        model = select_model(flags, config, ask=False)
    if model is None or text is None:
        return None
    if flags.voice is None and isinstance(written.get("voice"), str):
        del written["voice"]  # it named a voice of the config file
    origins: dict[str, Origin] = {
        "text": (source, (text_key,)),
        "output_file": (source, ("output",)),
    }
    options = {}
    for key, value in written.items():
        for name, option in document.options({key: value}, model.support.schema).items():
            if name in origins:
                source.add(("options", key), f"{name} is set elsewhere in the file.")
            else:
                options[name], origins[name] = option, (source, ("options", key))
    name = data.get("output", f"{document.path.stem}.wav")
    output = Path(name) if "://" in name else document.folder / Path(name).expanduser()
    with source.guard(("options", "voice")):
        options = with_stored_voice(options, flags)
    origins = dict.fromkeys(options, (source, ("options", "voice"))) | origins
    recorded = {key: data[key] for key in {"accelerator"} & set(data)}
    request = Request(model, text, options, output, origins, data.get("stream", False), recorded)
    request.is_unnamed, request.text_file = "output" not in data, text_file or None
    return request


def _read_text(path: Path) -> str:
    if path.stat().st_size > _MAX_TEXT_BYTES:
        raise InvalidInputError(f"{path} is over 1 MiB. For a book, use voicehub narrate.")
    with path.open("rb") as file:
        return "".join(decode_text([file.read(_MAX_TEXT_BYTES)], str(path)))
