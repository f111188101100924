"""The `voicehub` command."""

from voicehub_cli.app import main

__all__ = ["main"]
