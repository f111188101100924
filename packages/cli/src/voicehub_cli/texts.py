"""Reading the text to speak: from a file, or from standard input as it arrives."""

import os
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from voicehub import InvalidInputError
from voicehub.plugin import decode_text
from voicehub_cli.console import tell

#: Speech for a file is held in memory until it is complete. This much text is about 18 hours.
MAX_CHARACTERS = 1_000_000
_READ = 65536
_FORMATS = {**dict.fromkeys((".md", ".markdown", ".mdown", ".mkd"), "markdown"), ".ssml": "ssml"}
_DOCUMENTS = (".html", ".htm", ".xhtml", ".docx", ".epub", ".pdf")


def format_of(path: str | os.PathLike[str]) -> dict[str, str]:
    """The `text_format` option that a file's name implies, if it implies one.

    Raises:
        InvalidInputError: It names a document, whose markup would be read aloud.
    """
    if (suffix := Path(path).suffix.lower()) in _DOCUMENTS:
        raise InvalidInputError(f"{path} is a document, and not a text. Use voicehub narrate.")
    return {"text_format": _FORMATS[suffix]} if suffix in _FORMATS else {}


def from_file(path: str | os.PathLike[str], encoding: str | None = None) -> Iterator[str]:
    """A file's text, in parts."""
    with Path(path).open("rb") as file:
        yield from decode_text(iter(partial(file.read, _READ), b""), str(path), encoding)


def from_stdin(encoding: str | None) -> Iterator[str]:
    """The text of standard input, as it arrives."""
    if sys.stdin is None:
        raise InvalidInputError("Give the text as an argument, with -f, or on stdin.")
    if sys.stdin.isatty():
        tell("Type the text, and end it with Ctrl-D.")
    # Unbuffered: a thread that waits inside sys.stdin's lock would abort Python's exit.
    reads = iter(partial(os.read, sys.stdin.fileno(), _READ), b"")
    yield from decode_text(reads, "The input", encoding)


def whole(parts: Iterable[str]) -> str:
    """All of a text, unless it is too long to speak into one file."""
    text = ""
    for part in parts:
        if len(text := text + part) > MAX_CHARACTERS:
            raise InvalidInputError(
                f"The text is over {MAX_CHARACTERS:,} characters. Use voicehub narrate, or pipe "
                "it to say -o -."
            )
    return text
