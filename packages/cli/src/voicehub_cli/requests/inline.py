"""A request that comes from flags or from Python, in place of a file."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from voicehub.plugin import Document
from voicehub_cli.requests.problems import Place


class InlineDocument(Document):
    """A document held in memory. Its paths are relative to the working folder.

    Args:
        data: What a request file would hold.
        spell: Turns a key into the name that the user wrote, such as its flag.
    """

    def __init__(self, data: dict[str, Any], spell: Callable[[str], str] = str) -> None:
        self.data, self.folder, self._spell = data, Path.cwd(), spell
        self.path = Path("request")

    def describe(self, place: Place) -> str:
        """Name the flag or argument at `place`, where a file would name a line."""
        keys = [key for key in place if key not in ("inputs", "config")]
        return self._spell(str(keys[0])) if keys else "The request"
