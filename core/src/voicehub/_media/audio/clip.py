"""A reference clip, as adapters see it."""

from dataclasses import dataclass

from voicehub._types import Samples
from voicehub.errors import LLMBackendCompatibilityError


@dataclass(frozen=True)
class ClipLimits:
    """What an engine takes as a reference clip."""

    min_seconds: float = 0
    max_seconds: float = 600
    max_bytes: int = 64 * 2**20
    min_sample_rate: int = 8000
    #: Whether the engine fetches an HTTP(S) URL. VoiceHub never does.
    urls: bool = True


@dataclass(frozen=True)
class Clip:
    """A reference clip that is ready to send."""

    #: A data URL of `wav`, or the caller's HTTP(S) URL, which only the engine fetches.
    url: str
    #: Mono 16-bit WAV. None for an HTTP(S) URL.
    wav: bytes | None = None

    def samples(self, sample_rate: int) -> Samples:
        """The sound at this rate, for a codec in this process."""
        if self.wav is None:
            raise LLMBackendCompatibilityError("This model needs a local clip: no URL is fetched.")
        from voicehub._media.audio.pcm import resample
        from voicehub._media.audio.wav import decode_clip

        return resample(decode_clip(self.wav, ClipLimits.max_seconds), sample_rate).samples

    def __repr__(self) -> str:
        return f"Clip({len(self.wav)} bytes)" if self.wav else "Clip(remote)"
