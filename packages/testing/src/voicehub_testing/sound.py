"""Sounds that a test can predict."""

import io
import wave
from functools import lru_cache

import numpy as np

SECONDS_PER_CHARACTER = 0.06


@lru_cache(maxsize=1024)
def _beep(character: str, sample_rate: int) -> bytes:
    # Whole cycles, so that it starts and ends near silence, as speech does.
    phase = np.linspace(
        0, 2 * np.pi * (10 + ord(character) % 53), round(SECONDS_PER_CHARACTER * sample_rate)
    )
    return bytes((9000 * np.sin(phase)).astype("<i2").tobytes())


def speech_pcm(text: str, sample_rate: int, channels: int = 1) -> bytes:
    """16-bit PCM with a beep of its own pitch for each character that is not a space."""
    pcm = b"".join(_beep(character, sample_rate) for character in text if not character.isspace())
    return pcm if channels == 1 else np.frombuffer(pcm, "<i2").repeat(channels).tobytes()


def hiss_pcm(samples: int) -> bytes:
    """16-bit PCM of noise in the lowest bit, the same at every call."""
    return bytes(np.random.default_rng(0).integers(-1, 2, samples).astype("<i2").tobytes())


def wav(pcm: bytes, sample_rate: int, channels: int = 1) -> bytes:
    """16-bit PCM as a WAV file."""
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((channels, 2, sample_rate, 0, "NONE", ""))
        file.writeframes(pcm)
    return buffer.getvalue()


def tone_wav(
    seconds: float = 2, sample_rate: int = 24000, channels: int = 1, pitch: float = 220
) -> bytes:
    """A WAV file of one tone, to stand in for a reference clip."""
    samples = 9000 * np.sin(
        2 * np.pi * pitch * np.arange(round(seconds * sample_rate)) / sample_rate
    )
    return wav(samples.astype("<i2").repeat(channels).tobytes(), sample_rate, channels)
