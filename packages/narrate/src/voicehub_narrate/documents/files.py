"""Reads a text file that is within a limit of size."""

from pathlib import Path

from voicehub import InvalidInputError
from voicehub.plugin import decode_text

MIB = 2**20


def read_text(path: Path, limit: int, encoding: str | None) -> str:
    """The text of a file of at most `limit` bytes. With no `encoding`, it is detected."""
    with path.open("rb") as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise InvalidInputError(f"{path} is larger than the limit of {limit // MIB} MiB. Split it.")
    if data.startswith((b"PK\3\4", b"%PDF", b"\xd0\xcf\x11\xe0", b"{\\rtf")):
        raise InvalidInputError(f"{path} is not a text file. Save it as text, or a table as CSV.")
    return "".join(decode_text([data], str(path), encoding))
