"""Audio through FFmpeg: streaming encoders, tempo, and more file formats for the core."""

from importlib import import_module
from typing import TYPE_CHECKING

from voicehub.plugin import Audio, hookimpl

__all__ = ["FORMATS", "Encoder", "Tempo"]

if TYPE_CHECKING:
    from voicehub_audio.encoder import Encoder
    from voicehub_audio.formats import FORMATS
    from voicehub_audio.tempo import Tempo
else:

    def __getattr__(name: str) -> object:
        """Loading the hooks must import neither numpy nor PyAV."""
        modules = {"Encoder": "encoder", "FORMATS": "formats", "Tempo": "tempo"}
        if name not in modules:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{modules[name]}"), name)


@hookimpl
def voicehub_decode_audio(data: bytes, max_seconds: float) -> Audio | None:
    from voicehub_audio.files import decode

    return decode(data, max_seconds)


@hookimpl
def voicehub_encode_audio(audio: Audio, suffix: str) -> bytes | None:
    from voicehub_audio.files import encode

    return encode(audio, suffix)
