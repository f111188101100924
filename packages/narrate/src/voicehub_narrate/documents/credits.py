"""Dates, languages and covers, from the many ways in which files give them."""

import re
from collections.abc import Iterable
from pathlib import Path

from voicehub_narrate.documents.files import MIB

MAX_COVER = 16 * MIB
_PICTURE = re.compile(rb"\xff\xd8\xff|\x89PNG|GIF8|RIFF....WEBP", re.DOTALL)
_DATE = re.compile(r"(?<!\d)[12]\d{3}(?:-[01]\d-[0-3]\d)?(?!\d)")
_LANGUAGES = dict(
    re.findall(
        r"(\w+)=(\w+)",
        "arabic=ar catalan=ca chinese=zh czech=cs danish=da dutch=nl english=en esperanto=eo "
        "finnish=fi french=fr german=de greek=el hebrew=he hindi=hi hungarian=hu italian=it "
        "japanese=ja korean=ko latin=la norwegian=no polish=pl portuguese=pt russian=ru "
        "spanish=es swedish=sv tagalog=tl turkish=tr welsh=cy",
    )
)


def names(each: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(filter(None, (" ".join(name.split()) for name in each))))


def date(text: str) -> str:
    """The ISO date in the text, or else its year."""
    return found[0] if (found := _DATE.search(text)) else ""


def language(text: str) -> str:
    """The tag for "en_GB" or "English"."""
    tag = _LANGUAGES.get(text.strip().lower(), text.strip().replace("_", "-"))
    return tag if tag != "und" and re.fullmatch(r"[A-Za-z]{2,3}(?:-\w{1,8})*", tag) else ""


def picture(data: bytes) -> bytes | None:
    """`data`, if it is a JPEG, PNG, GIF or WebP file."""
    return data if len(data) <= MAX_COVER and _PICTURE.match(data) else None


def picture_beside(document: Path, name: str) -> bytes | None:
    """The picture that a document names. An address is never fetched."""
    try:
        path = document.parent / name
        if not path.is_file():
            return None
        with path.open("rb") as file:
            return picture(file.read(MAX_COVER + 1))
    except (OSError, ValueError):
        return None
