"""Audio through FFmpeg: streaming encoders, tempo, and more file formats for the core."""

from voicehub.plugin import Audio, hookimpl


@hookimpl
def voicehub_decode_audio(data: bytes, max_seconds: float) -> Audio | None:
    from voicehub_audio.files import decode

    return decode(data, max_seconds)


@hookimpl
def voicehub_encode_audio(audio: Audio, suffix: str) -> bytes | None:
    from voicehub_audio.files import encode

    return encode(audio, suffix)
