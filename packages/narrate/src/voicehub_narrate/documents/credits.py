"""Dates, languages and covers, from the many ways in which files give them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from voicehub.options import language_code
from voicehub_narrate.documents.files import MIB

MAX_COVER = 15 * MIB
_PICTURE = re.compile(rb"\xff\xd8\xff|\x89PNG|GIF8|RIFF....WEBP", re.DOTALL)
_DATE = re.compile(r"(?<!\d)[12]\d{3}(?:-[01]\d-[0-3]\d)?(?!\d)")


def names(each: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(filter(None, (" ".join(name.split()) for name in each))))


def date(text: str) -> str:
    """The ISO date in the text, or else its year."""
    return found[0] if (found := _DATE.search(text)) else ""


def language(text: str) -> str:
    """The tag for "en_GB" or "English"."""
    if re.fullmatch(r"(?!und$)[A-Za-z]{2,3}(?:-\w{1,8})*", tag := text.strip().replace("_", "-")):
        return tag
    return (language_code(text) or "").removeprefix("auto")


def picture(data: bytes) -> bytes | None:
    """`data`, if it is a JPEG, PNG, GIF or WebP file."""
    return data if len(data) <= MAX_COVER and _PICTURE.match(data) else None


def picture_beside(document: Path, name: str) -> bytes | None:
    """The picture that a document names. An address is never fetched."""
    with suppress(OSError, ValueError):
        if (path := document.parent / name).is_file():
            with path.open("rb") as file:
                return picture(file.read(MAX_COVER + 1))
    return None
