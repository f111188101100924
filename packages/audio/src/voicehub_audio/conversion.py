"""Speech for a given use: in a format, at a rate and a loudness, and with headroom."""

from __future__ import annotations

from copy import copy
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from voicehub import InvalidInputError
from voicehub.plugin import Audio, pcm16, wav_header
from voicehub_audio.encoder import Encoder
from voicehub_audio.formats import FORMATS
from voicehub_audio.levels import amplitude, levelled, limited
from voicehub_audio.loudness import clip_level
from voicehub_audio.resampler import Resampler

if TYPE_CHECKING:
    from voicehub import TTSOutput

#: The highest sample in dBFS. A decoder's peaks are higher, and so are those between samples.
CEILING = -3
_TOLERANCE = 0.5
#: LAME scales its input by 0.95, which is this many dB.
_MP3_LOSS = 0.45


@dataclass(frozen=True)
class Conversion:
    """`loudness` is in LUFS. With None, the rate or the level is kept."""

    format: str = "wav"
    sample_rate: int | None = None
    loudness: float | None = None

    def __post_init__(self) -> None:
        self.encoder()  # it refuses a format or a rate that there is not
        if self.loudness is not None and not -60 <= self.loudness <= 0:
            raise InvalidInputError(f"loudness must be from -60 to 0 LUFS, not {self.loudness}.")

    @property
    def is_lossless(self) -> bool:
        """Whether the samples stay as the model made them, and so need no headroom."""
        return self.format in ("wav", "flac") and self.sample_rate is self.loudness is None

    def encoder(self, *, streamed: bool = False) -> Encoder:
        return Encoder(self.format, sample_rate=self.sample_rate, streamed=streamed)

    def apply(self, audio: Audio) -> Audio:
        """The level is set last, since a lower rate has less energy and may have higher peaks."""
        if self.is_lossless:
            return audio
        rate = self.encoder().sample_rate or FORMATS[self.format].rate_for(audio.sample_rate)
        resampler = Resampler(rate)
        samples = np.concatenate([resampler.feed(audio), resampler.finish()])
        if self.loudness is None or not len(samples):
            return Audio(limited(samples, rate, CEILING) if len(samples) else samples, rate)
        loss = _MP3_LOSS if self.format == "mp3" else 0
        samples, level = levelled(samples, rate, self.loudness + loss, CEILING, clip_level)
        if abs((level := level - loss) - self.loudness) > _TOLERANCE:
            raise InvalidInputError(
                f"The speech reaches only {level:.1f} LUFS with its peaks under {CEILING} dB, and "
                f"not a loudness of {self.loudness:g}. Ask for less."
            )
        return Audio(samples, rate)

    def for_stream(self, chunk: Audio) -> Audio:
        """A stream's later peaks are unknown, so unless its level was set, all of it is lowered."""
        if self.is_lossless or self.loudness is not None:
            return chunk
        return Audio(chunk.samples * np.float32(amplitude(CEILING)), chunk.sample_rate)

    def converted(self, speech: TTSOutput) -> TTSOutput:
        """A copy, which still knows the inputs that it must not be saved over."""
        speech, audio = copy(speech), self.apply(Audio(speech.audio, speech.sample_rate))
        speech.audio, speech.sample_rate, speech.file_path = audio.samples, audio.sample_rate, None
        return speech

    def encode(self, audio: Audio) -> bytes:
        """The whole file of what `apply` gave."""
        if self.format == "wav":  # a model's own rate may be over those that can be asked for
            return wav_header(audio.sample_rate, 2 * len(audio.samples)) + pcm16(audio.samples)
        encoder = self.encoder()
        return encoder.feed(audio) + encoder.finish()
