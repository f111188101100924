"""The recordings that a script inserts with <audio src>."""

import os
import re
from pathlib import Path

from voicehub import InvalidInputError
from voicehub.plugin import Audio
from voicehub_audio.internal import decode
from voicehub_narrate.documents.files import MIB
from voicehub_narrate.script.lines import Clip
from voicehub_text.internal import tag_attributes

# A clip is held whole while it is mixed.
_MAX_SECONDS, _MAX_BYTES = 600, 256 * MIB


def clip_in(folder: Path | None, tag: str) -> Clip:
    """The clip that a tag names. A script may be a stranger's, so it reaches only into `folder`."""
    values = tag_attributes(tag)
    if list(values) != ["src"] or not (name := values["src"].strip()) or "\0" in name:
        raise InvalidInputError('write <audio src="FILE"/>.')
    if folder is None:
        raise InvalidInputError("only a book can have a clip.")
    if re.match(r"[A-Za-z][\w+.-]+:|//", name):
        raise InvalidInputError("a clip is never fetched. Save it beside the script.")
    path = Path(os.path.realpath(folder / name))
    if not path.is_relative_to(os.path.realpath(folder)):
        raise InvalidInputError(f"{name} is outside the script's folder. Copy it there.")
    if not os.path.isfile(path):  # noqa: PTH113 - pathlib's raises for a name that is too long
        raise InvalidInputError(f"there is no file {name} beside the script.")
    audio = read_clip(path)
    return Clip(path, len(audio.samples) / audio.sample_rate)


def read_clip(path: Path) -> Audio:
    """Its sound, in mono."""
    too_long = f"A clip is up to {_MAX_SECONDS // 60} minutes and {_MAX_BYTES // MIB} MiB."
    if path.stat().st_size > _MAX_BYTES:
        raise InvalidInputError(f"{path}: {too_long} Split it.")
    try:
        audio = decode(path.read_bytes(), _MAX_SECONDS + 1)
    except InvalidInputError as error:
        raise InvalidInputError(f"{path}: {error}") from None
    if audio is None:
        raise InvalidInputError(f"{path} is not audio, or is damaged. Save it as WAV or MP3.")
    if len(audio.samples) > _MAX_SECONDS * audio.sample_rate:
        raise InvalidInputError(f"{path}: {too_long} Split it.")
    return audio
