"""The names of a book's files when each chapter has one, and telling such a file by its look."""

import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import av

from voicehub_narrate.script.chapters import Chapter

# Besides what a file system refuses: controls, and marks that reorder how a name is shown.
_UNSAFE = re.compile(r'[\0-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069<>:"/\\|?*\s]+')
_NAME_BYTES = 120
#: A chapter's number and title, and the number of the part if it was cut in several.
STEM = re.compile(r"(?P<chapter>(?P<number>\d{2,}) ?(?P<title>.*?))(?: \(\d+\))?")
# Ours are mono PCM, with room for RF64's sizes. FFmpeg's versions differ on which chunk is first.
_ROOM, _FORMAT = rb"JUNK\x1c\0{31}", rb"fmt \x10\0\0\0\x01\0\x01\0.{12}"
_WAV_OPENING = re.compile(rb"(?s)RIFF....WAVE(?:%b%b|%b%b)" % (_ROOM, _FORMAT, _FORMAT, _ROOM))


def chapter_stem(chapter: Chapter, count: int) -> str:
    """What every file system takes. It opens with a number, so it is never a reserved name."""
    return f"{chapter.number:0{max(2, len(str(count)))}} {_safe(chapter.title)}".strip()


def _safe(title: str) -> str:
    name = _UNSAFE.sub(" ", title).encode(errors="ignore")[:_NAME_BYTES].decode(errors="ignore")
    return name.strip(" .")


def is_of_book(path: Path, album: str, titles: Collection[str]) -> bool:
    """Whether a file is a chapter of this book, by its tags; WAV has none, so by its name."""
    if not (name := STEM.fullmatch(path.stem)):
        return False
    if path.suffix == ".wav":
        with path.open("rb") as file:
            return name["title"] in map(_safe, titles) and bool(_WAV_OPENING.match(file.read(80)))
    with suppress(av.FFmpegError, IndexError), av.open(str(path.absolute())) as audio:
        tags = {**audio.streams.audio[0].metadata, **audio.metadata}
        return (
            "encoder" not in tags  # other programs sign their files, and we do not
            and tags.get("track", "").partition("/")[0] == name["number"].lstrip("0")
            and _safe(tags.get("album", "")) == _safe(album)
        )
    return False
