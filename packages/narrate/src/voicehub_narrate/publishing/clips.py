"""The recordings that a script inserts, as audio."""

from pathlib import Path

from voicehub import InvalidInputError
from voicehub.plugin import Audio
from voicehub_audio.internal import decode
from voicehub_narrate.documents.files import MIB

# A clip is held whole while it is mixed.
_MAX_SECONDS, _MAX_BYTES = 600, 256 * MIB


def read_clip(path: Path) -> Audio:
    """Its sound, in mono."""
    too_long = f"A clip is up to {_MAX_SECONDS // 60} minutes and {_MAX_BYTES // MIB} MiB."
    if path.stat().st_size > _MAX_BYTES:
        raise InvalidInputError(f"{path}: {too_long} Split it.")
    try:
        audio = decode(path.read_bytes(), _MAX_SECONDS)
    except InvalidInputError as error:
        raise InvalidInputError(f"{path}: {error}") from None
    if audio is None:
        raise InvalidInputError(f"{path} is not audio, or is damaged. Save it as WAV or MP3.")
    if len(audio.samples) > _MAX_SECONDS * audio.sample_rate:
        raise InvalidInputError(f"{path}: {too_long} Split it.")
    return audio
