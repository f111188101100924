"""Audio through FFmpeg: streaming encoders, tempo, and more file formats for the core."""

from __future__ import annotations

from typing import TYPE_CHECKING

from voicehub.plugin import Audio, hookimpl

if TYPE_CHECKING:
    from voicehub import TTSOutput

__all__ = ["convert"]


def convert(
    speech: TTSOutput, *, sample_rate: int | None = None, loudness: float | None = None
) -> TTSOutput:
    """A copy of the speech to save, with its peaks limited to -3 dBFS.

    Args:
        speech: What `generate` returned.
        sample_rate: From 8,000 to 48,000. By default the speech's own.
        loudness: In LUFS. By default the speech's own.

    Raises:
        InvalidInputError: A value is out of range, or the speech cannot be made so loud.
    """
    from voicehub_audio.conversion import Conversion

    rate = speech.sample_rate if sample_rate is None else sample_rate
    return Conversion("wav", rate, loudness).converted(speech)


@hookimpl
def voicehub_decode_audio(data: bytes, max_seconds: float) -> Audio | None:
    from voicehub_audio.files import decode

    return decode(data, max_seconds)


@hookimpl
def voicehub_encode_audio(audio: Audio, suffix: str) -> bytes | None:
    from voicehub_audio.files import encode

    return encode(audio, suffix)
