"""The `voicehub` command, and the flags that a plugin's own commands share with it."""

from voicehub_cli.app import main
from voicehub_cli.flags import add_model_arguments, add_option_arguments, read_voice
from voicehub_cli.requests.file import RequestFile
from voicehub_cli.requests.functions import generate, text2audio

__all__ = [
    "RequestFile",
    "add_model_arguments",
    "add_option_arguments",
    "generate",
    "main",
    "read_voice",
    "text2audio",
]
