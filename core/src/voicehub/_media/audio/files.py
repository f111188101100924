"""Audio files, in the format that their suffix names."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from voicehub._files import AtomicFile, Inputs
from voicehub._media.audio.codecs import encode_other
from voicehub._media.audio.pcm import pcm16
from voicehub._media.audio.wav import wav_header
from voicehub._types import Audio
from voicehub.errors import VoiceHubError

_BLOCK = 2**17


def encode(audio: Audio, suffix: str) -> Iterator[bytes]:
    """A file's bytes. WAV comes in blocks, so that saving needs no second copy of the audio."""
    if suffix not in (".wav", ".wave"):
        yield encode_other(audio, suffix)
        return
    yield wav_header(audio.sample_rate, 2 * len(audio.samples))
    for start in range(0, len(audio.samples), _BLOCK):
        yield pcm16(audio.samples[start : start + _BLOCK])


@cache
def _check_format(suffix: str) -> None:
    next(encode(Audio(np.zeros(2400, np.float32), 24000), suffix))


class OutputFile(AtomicFile):
    """A writable path, whose suffix names a format that can be made."""

    def __init__(self, path: str | os.PathLike[str], inputs: Inputs) -> None:
        self._suffix = Path(path).suffix.lower()
        try:
            super().__init__(path, inputs)
            _check_format(self._suffix)
        except VoiceHubError as error:
            error.option = "output_file"
            raise

    def write(self, audio: Audio) -> str:
        with self.open() as file:
            file.writelines(encode(audio, self._suffix))
        return self.path
