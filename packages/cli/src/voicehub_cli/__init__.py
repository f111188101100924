"""The `voicehub` command, and what a plugin's own commands share with it."""

from voicehub_cli.app import main
from voicehub_cli.console import show, show_json, tell
from voicehub_cli.flags import read_voice
from voicehub_cli.requests.file import RequestFile
from voicehub_cli.requests.functions import generate, text2audio
from voicehub_cli.selection import add_model_arguments, flag_inputs, read_config, select_model
from voicehub_cli.speech_options import add_option_arguments, read_options

__all__ = [
    "RequestFile",
    "add_model_arguments",
    "add_option_arguments",
    "flag_inputs",
    "generate",
    "main",
    "read_config",
    "read_options",
    "read_voice",
    "select_model",
    "show",
    "show_json",
    "tell",
    "text2audio",
]
