"""List a model's voices, or store and delete voices on its engine."""

import argparse

from voicehub import InvalidInputError
from voicehub_cli.console import show, show_json, tell
from voicehub_cli.selection import add_model_arguments, read_config, select_model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", default="list", choices=["list", "upload", "delete"])
    parser.add_argument("name", nargs="?", metavar="NAME", help="the voice to upload or delete")
    parser.add_argument("--json", action="store_true", help="print the voices as a JSON list")
    upload = parser.add_argument_group("upload")
    upload.add_argument("--reference-audio", metavar="CLIP", help="a recording of 1 to 30 s")
    upload.add_argument("--reference-text", metavar="TEXT", help="its exact words")
    upload.add_argument("--consent", metavar="ID", help="your record of the speaker's permission")
    upload.add_argument("--description", metavar="TEXT", help="a note that the engine keeps")
    add_model_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    action, name = arguments.action, arguments.name
    if (action == "list") != (name is None):
        raise InvalidInputError("upload and delete take a voice's name, and list takes none.")
    if action == "upload" and not (arguments.reference_audio and arguments.consent):
        raise InvalidInputError("upload needs --reference-audio and --consent.")
    with select_model(arguments, read_config(arguments)) as model:
        if action == "upload":
            model.upload_voice(
                name,
                arguments.reference_audio,
                consent=arguments.consent,
                reference_text=arguments.reference_text,
                description=arguments.description,
            )
            tell(f"Stored {name}. Speak with --voice {name}.")
        elif action == "delete":
            model.delete_voice(name)
            tell(f"Deleted {name}.")
        voices = model.list_voices() if arguments.json or action == "list" else None
    if arguments.json:
        show_json(voices)
    elif voices == []:
        tell("The engine lists no voices.")
    else:
        for voice in voices or ():
            show(voice)
    return 0
