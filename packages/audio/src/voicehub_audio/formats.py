"""The formats that can be streamed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

_ANY = range(8000, 48001)
#: The rate of raw PCM, which has no header to state one, unless another is asked for.
PCM_RATE = 24000
_MPEG = (8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000)


@dataclass(frozen=True)
class Format:
    """How one output format is labelled and encoded."""

    media_type: str
    #: The sample rates that it can be asked for.
    rates: Sequence[int]
    #: FFmpeg's names for the container and the codec. Empty for WAV and PCM, written without it.
    container: str = ""
    codec: str = ""
    #: For speech at 24 kHz and above.
    bit_rate: int = 0
    container_options: Mapping[str, str] = field(default_factory=dict)
    codec_options: Mapping[str, str] = field(default_factory=dict)

    def rate_for(self, rate: int) -> int:
        """This rate if the format has it, or else the next one up, or else its highest."""
        if rate in self.rates:
            return rate
        return next((higher for higher in self.rates if higher > rate), self.rates[-1])


#: The formats that `Encoder` writes, by name.
FORMATS: Mapping[str, Format] = {
    # The bit reservoir and Ogg's usual pages would each hold audio back. The compression levels
    # cut the CPU to half or less, and the bit rates leave room for that.
    "mp3": Format(
        "audio/mpeg",
        _MPEG,
        "mp3",
        "libmp3lame",
        64000,
        {"id3v2_version": "0"},
        {"reservoir": "0", "compression_level": "7"},
    ),
    "opus": Format(
        "audio/ogg",
        (8000, 12000, 16000, 24000, 48000),
        "ogg",
        "libopus",
        48000,
        {"page_duration": "20000"},
        {"compression_level": "5"},
    ),
    "aac": Format("audio/aac", _MPEG, "adts", "aac", 64000, {}, {"aac_coder": "fast"}),
    "flac": Format("audio/flac", _ANY, "flac", "flac"),
    "wav": Format("audio/wav", _ANY),
    "pcm": Format("audio/pcm", _ANY),
    # G.711, as telephone networks carry it: a byte for each sample, and no header.
    "ulaw": Format("audio/pcmu", (8000,), "mulaw", "pcm_mulaw"),
    "alaw": Format("audio/pcma", (8000,), "alaw", "pcm_alaw"),
}
