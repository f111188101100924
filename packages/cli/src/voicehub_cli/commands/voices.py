"""List a model's voices, or store and delete one: in the folder of voices, or on the engine."""

from __future__ import annotations

import argparse
import shlex

import voicehub
from voicehub import InvalidInputError
from voicehub_cli.console import show, show_json, tell
from voicehub_cli.flags import add_model_arguments, read_library
from voicehub_voices import StoredVoice, VoiceLibrary


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the flags of `voices`."""
    parser.add_argument("action", nargs="?", default="list", choices=["list", "upload", "delete"])
    parser.add_argument("name", nargs="?", metavar="NAME", help="the voice to upload or delete")
    parser.add_argument("--json", action="store_true", help="print the voices as a JSON list")
    upload = parser.add_argument_group("upload")
    upload.add_argument("--reference-audio", metavar="CLIP", help="a recording of 1 to 30 s")
    upload.add_argument("--reference-text", metavar="TEXT", help="its exact words")
    upload.add_argument("--consent", metavar="ID", help="your record of the speaker's permission")
    upload.add_argument("--description", metavar="TEXT", help="a note that is kept with it")
    upload.add_argument("--overwrite", action="store_true", help="replace a voice of that name")
    add_model_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    """List the voices, or upload or delete one."""
    action, name = arguments.action, arguments.name
    if (action == "list") != (name is None):
        raise InvalidInputError("upload and delete take a voice's name, and list takes none.")
    if action == "upload" and not (arguments.reference_audio and arguments.consent):
        raise InvalidInputError("upload needs --reference-audio and --consent.")
    with read_library(arguments) as library:
        if action != "list":
            # --endpoint points past the config's folder, at an engine or a gateway.
            if library.store and (arguments.voices_dir or not arguments.endpoint):
                _change_folder(library, arguments)
            else:
                _change_engine(library.voice().model, arguments)
            stored = f"Stored {name}. Speak with --voice {shlex.quote(name)}."
            tell(stored if action == "upload" else f"Deleted {name}.")
        if action == "list" or arguments.json:
            model = library.voice().model
            names = [*model.list_voices(), *(voice.name for voice in library.stored(model))]
            _show(list(dict.fromkeys(names)), arguments)
    return 0


def _details(arguments: argparse.Namespace) -> dict[str, str]:
    return {key: getattr(arguments, key) for key in ("consent", "reference_text", "description")}


def _change_engine(model: voicehub.TTSModel, arguments: argparse.Namespace) -> None:
    if arguments.action == "upload":
        clip, details = arguments.reference_audio, _details(arguments)
        model.upload_voice(arguments.name, clip, **details, overwrite=arguments.overwrite)
    else:
        model.delete_voice(arguments.name)


def _change_folder(library: VoiceLibrary, arguments: argparse.Namespace) -> None:
    name, store = arguments.name, library.store
    assert store is not None
    if arguments.action == "upload":
        voice = StoredVoice.checked(name, arguments.reference_audio, **_details(arguments))
        if library.is_reserved(voice.name):
            raise InvalidInputError(f"The name {voice.name} is taken. Choose another.")
        store.add(voice, overwrite=arguments.overwrite)
    elif not store.delete(name):
        raise InvalidInputError(f"{store.folder} has no voice {name!r}.")


def _show(voices: list[str], arguments: argparse.Namespace) -> None:
    if arguments.json:
        show_json(voices)
    elif not voices:
        tell("The engine lists no voices.")
    else:
        for voice in voices:
            show(voice)
