"""Raw samples, to and from bytes."""

import numpy as np

from voicehub._types import Audio, Samples

_LOUDEST = np.float32(32767 / 32768)


class AudioError(Exception):
    """Bytes that are not whole audio. The message continues "The reply " or "The clip "."""


class PcmDecoder:
    """Little-endian PCM in reads of any size, mixed down to mono."""

    #: Nothing in the bytes says where they should end.
    open_ended = True

    def __init__(self, rate: int, channels: int = 1, width: int = 2, floats: bool = False) -> None:
        widths = (4, 8) if floats else (1, 2, 3, 4)
        if not (1000 <= rate <= 768_000 and 0 < channels <= 64 and width in widths):
            raise AudioError(f"has no usable format: {rate} Hz, {channels} x {8 * width} bits")
        self._rate, self._channels, self._width, self._floats = rate, channels, width, floats
        self._spare = b""

    def feed(self, data: bytes | memoryview) -> list[Audio]:
        """The whole samples so far. A part of one is kept for the next read."""
        data = self._spare + data if self._spare else data
        whole = len(data) - len(data) % (self._width * self._channels)
        self._spare = bytes(data[whole:])
        if not whole:
            return []
        samples = self._samples(memoryview(data)[:whole])
        if self._channels > 1:
            samples = samples.reshape(-1, self._channels).mean(axis=1, dtype=np.float32)
        return [Audio(samples, self._rate)]

    def finish(self) -> list[Audio]:
        """Raise if the bytes ended inside a sample."""
        if self._spare:
            raise AudioError("is cut short: it ends in the middle of a sample")
        return []

    def _samples(self, data: memoryview) -> Samples:
        width = self._width
        if self._floats:
            floats = np.frombuffer(data, f"<f{width}")
            if not (np.abs(floats) < 1e6).all():
                raise AudioError("holds samples that are not numbers, or far out of range")
            return floats.astype(np.float32)
        if width == 3:
            padded = np.zeros((len(data) // 3, 4), np.uint8)
            padded[:, 1:] = np.frombuffer(data, np.uint8).reshape(-1, 3)
            data, width = padded.reshape(-1).data, 4
        samples = np.frombuffer(data, f"<i{width}" if width > 1 else "u1").astype(np.float32)
        if width == 1:
            samples -= 128
        samples *= 2.0 ** (1 - 8 * width)
        return samples


def pcm16(samples: Samples) -> bytes:
    """16-bit PCM. Samples that came from 16-bit PCM get their exact bytes back."""
    if len(samples) and (samples.max() > _LOUDEST or samples.min() < -1):
        samples = samples.clip(-1, _LOUDEST)
    pcm = np.empty(len(samples), "<i2")  # filled in one pass, with no array of floats between
    np.multiply(samples, np.float32(32768), out=pcm, casting="unsafe")
    return pcm.tobytes()


def join(parts: list[Audio]) -> Audio:
    if len(parts) == 1:
        return parts[0]
    return Audio(np.concatenate([part.samples for part in parts]), parts[0].sample_rate)


def seconds(audio: Audio) -> float:
    return len(audio.samples) / audio.sample_rate


def resample(audio: Audio, rate: int) -> Audio:
    if rate == audio.sample_rate:
        return audio
    import soxr

    return Audio(soxr.resample(audio.samples, audio.sample_rate, rate), rate)


def silence(length: float, sample_rate: int | None) -> Audio:
    """`length` seconds of it; at 24 kHz, which most models speak at, if no rate is known."""
    rate = sample_rate or 24000
    return Audio(np.zeros(max(round(length * rate), 1), np.float32), rate)
