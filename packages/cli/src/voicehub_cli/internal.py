"""What only VoiceHub's own commands share. It may change in any release."""

from voicehub_cli.app import add_command
from voicehub_cli.console import show, show_json, show_table, tell
from voicehub_cli.flags import (
    add_check_argument,
    add_conversion_arguments,
    parse_loudness,
    read_choice,
    read_config,
    read_library,
    read_options,
)

__all__ = [
    "add_check_argument",
    "add_command",
    "add_conversion_arguments",
    "parse_loudness",
    "read_choice",
    "read_config",
    "read_library",
    "read_options",
    "show",
    "show_json",
    "show_table",
    "tell",
]
