"""Whole files, through PyAV."""

import io
from typing import cast

import av
import numpy as np

from voicehub import InvalidInputError
from voicehub.plugin import Audio, pcm16
from voicehub_audio.conversion import Conversion
from voicehub_audio.formats import FORMATS

# Self-contained formats only. A playlist would make FFmpeg open the files or URLs that it names.
_CONTAINERS = "mov,matroska,aac,mp3,ogg,flac,wav,w64,aiff,caf,amr,asf,ac3,wv"
#: Ten minutes at 48 kHz fit. A header may claim a far higher rate.
_MOST_SAMPLES = 2**25
# Suffix: container, codec, and the rate to encode at if the codec cannot take any.
_ENCODINGS = {
    ".m4a": ("ipod", "aac", None),
    ".aac": ("adts", "aac", None),
    ".webm": ("webm", "libopus", 48000),
}


def decode(data: bytes, max_seconds: float) -> Audio | None:
    """The first audio stream, in mono. None if there is none, or it is damaged."""
    try:
        with av.open(io.BytesIO(data), "r", options={"format_whitelist": _CONTAINERS}) as file:
            if not file.streams.audio:
                return None
            resampler, parts, length, count = av.AudioResampler("fltp"), [], 0.0, 0
            for frame in file.decode(audio=0):
                parts += [part.to_ndarray().mean(axis=0) for part in resampler.resample(frame)]
                rate = frame.sample_rate
                if (count := count + frame.samples) > _MOST_SAMPLES:
                    raise InvalidInputError("The clip holds too many samples. Use a shorter one.")
                if (length := length + frame.samples / rate) > max_seconds:
                    break
            else:
                if length < _declared_seconds(file) - 0.5:
                    return None
    except InvalidInputError:
        raise
    except (av.FFmpegError, ValueError):
        return None
    return Audio(np.concatenate(parts).astype(np.float32), rate) if parts else None


def _declared_seconds(file: av.container.InputContainer) -> float:
    """The length in the header, where that is a fact and not a guess from the bit rate."""
    stream = file.streams.audio[0]
    if "mov" in file.format.name and stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    audio_only = "matroska" in file.format.name and len(file.streams) == 1
    return ((file.duration or 0) - (file.start_time or 0)) / av.time_base if audio_only else 0


def encode(audio: Audio, suffix: str) -> bytes | None:
    """`audio` as a whole file, or None if the suffix is not one of this package's."""
    if suffix == ".pcm":
        return pcm16(audio.samples)
    if suffix in (".ulaw", ".alaw"):
        conversion = Conversion(suffix[1:])
        return conversion.encode(conversion.apply(audio))
    if suffix not in _ENCODINGS:
        return None
    container, codec, rate = _ENCODINGS[suffix]
    rate = rate or (audio.sample_rate if audio.sample_rate in FORMATS["aac"].rates else 48000)
    buffer = io.BytesIO()
    with av.open(buffer, "w", format=container) as file:
        stream = cast(av.AudioStream, file.add_stream(codec, rate=rate, layout="mono"))
        for start in range(0, len(audio.samples), 2**16):
            block = np.ascontiguousarray(audio.samples[None, start : start + 2**16])
            frame = av.AudioFrame.from_ndarray(block, format="fltp", layout="mono")
            frame.sample_rate, frame.pts = audio.sample_rate, start
            file.mux(stream.encode(frame))
        file.mux(stream.encode(None))
    return buffer.getvalue()
