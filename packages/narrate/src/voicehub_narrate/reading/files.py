"""Text files, within a limit."""

import re
import warnings
from contextlib import suppress
from pathlib import Path

from voicehub import InvalidInputError, VoiceHubWarning
from voicehub.plugin import decode_text

MIB = 2**20
# Other code pages spell whole words with such bytes. Western text has one here and there.
_NOT_WESTERN = re.compile(rb"[\x80-\xff]{4}|[\xc2-\xdf][\x80-\x90\x95-\x9f\xa1-\xba]|\xe2\x80|\0")


def read_text(path: Path, limit: int, encoding: str | None) -> str:
    with path.open("rb") as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise InvalidInputError(f"{path} is larger than the limit of {limit // MIB} MiB. Split it.")
    if data.startswith((b"PK\3\4", b"%PDF", b"\xd0\xcf\x11\xe0", b"{\\rtf")):
        raise InvalidInputError(f"{path} is not a text file. Save it as text, or a table as CSV.")
    return decode(data, str(path), encoding)


def decode(data: bytes, name: str, encoding: str | None) -> str:
    try:
        return "".join(decode_text([data], name, encoding))
    except InvalidInputError as error:
        if encoding or b"\0" in data:
            raise
        if not _NOT_WESTERN.search(data):
            with suppress(UnicodeError):
                text = data.decode("cp1252")  # what Excel and Notepad long saved
                message = f"{name} is not UTF-8, and was read as Windows-1252. See --encoding."
                warnings.warn(message, VoiceHubWarning, stacklevel=1)
                return text
        raise InvalidInputError(f"{error} Or name its encoding, as --encoding cp1251.") from None
