"""Chunks of speech in, and the bytes of one audio file out, as they come."""

from __future__ import annotations

from typing import TYPE_CHECKING

from voicehub import InvalidInputError
from voicehub.plugin import Audio, pcm16, wav_header
from voicehub_audio.formats import FORMATS, PCM_RATE
from voicehub_audio.resampler import Resampler

if TYPE_CHECKING:
    from voicehub_audio.compressor import Compressor

_BIT_RATES = range(8000, 256001)


class _Plain:
    """WAV and raw PCM, with the methods of a `Compressor`."""

    def __init__(self, wav: bool, sample_rate: int, streamed: bool) -> None:
        self._wav, self._rate, self._streamed = wav, sample_rate, streamed
        self._held = [wav_header(sample_rate)] if wav and streamed else []

    def feed(self, pcm: bytes) -> bytes:
        self._held.append(pcm)
        return self._release() if pcm and self._streamed else b""

    def finish(self) -> bytes:
        if self._wav and not self._streamed:
            self._held.insert(0, wav_header(self._rate, sum(map(len, self._held))))
        return self._release()

    def _release(self) -> bytes:
        held, self._held = self._held, []
        return b"".join(held)


class Encoder:
    """Resamples and encodes. Where the chunks were cut makes no difference.

    With no `sample_rate`, it keeps that of the first chunk, or the next one up that the format
    has; but raw PCM has `PCM_RATE`. Unless `streamed`, all of the file comes from `finish`, with
    its length in its header. `bit_rate`, in bits a second, replaces that of a lossy format.
    """

    def __init__(
        self,
        format: str,
        *,
        sample_rate: int | None = None,
        streamed: bool = True,
        bit_rate: int | None = None,
    ) -> None:
        if format not in FORMATS:
            raise InvalidInputError(f"The format must be one of {', '.join(FORMATS)}.")
        self._name, self._format = format, FORMATS[format]
        rates = self._format.rates
        if sample_rate is not None and sample_rate not in rates:
            span = f"{rates[0]} to {rates[-1]}" if isinstance(rates, range) else str(rates)[1:-1]
            raise InvalidInputError(f"{format} takes a sample_rate of {span}.")
        if bit_rate is not None and not (self._format.bit_rate and bit_rate in _BIT_RATES):
            raise InvalidInputError("A bit rate is from 8000 to 256000, and for a lossy format.")
        #: The output's sample rate. If none was asked for, it is known after the first chunk.
        self.sample_rate = sample_rate or (PCM_RATE if format == "pcm" else None)
        self.media_type = self._format.media_type
        #: Whether it runs FFmpeg, and so is too slow for an event loop's own thread.
        self.computes = bool(self._format.codec)
        self._streamed, self._bit_rate = streamed, bit_rate
        self._writer: Compressor | _Plain | None = None

    def feed(self, audio: Audio) -> bytes:
        """Encode one chunk, and return the bytes that are ready, which may be none."""
        writer = self._writer or self._start(audio.sample_rate)
        return writer.feed(pcm16(self._resampler.feed(audio)))

    def finish(self) -> bytes:
        """Flush every stage, and return the rest of the file."""
        if self._writer is None:
            return b""
        return self._writer.feed(pcm16(self._resampler.finish())) + self._writer.finish()

    def _start(self, rate: int) -> Compressor | _Plain:
        rate = self.sample_rate or self._format.rate_for(rate)
        self.sample_rate, self._resampler = rate, Resampler(rate)
        if self._format.codec:
            from voicehub_audio.compressor import Compressor

            self._writer = Compressor(self._format, rate, self._streamed, self._bit_rate)
        else:
            self._writer = _Plain(self._name == "wav", rate, self._streamed)
        return self._writer
