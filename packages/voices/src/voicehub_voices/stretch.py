"""Speech at another pace and the same pitch, for a model that cannot change its own."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from voicehub import AsyncSpeechStream, AudioChunk, TTSOutput, Word
from voicehub.plugin import Samples
from voicehub_audio import Tempo


def stretched(audio: Samples, sample_rate: int, speed: float) -> Samples:
    """All of some audio at this speed."""
    tempo = Tempo(speed, sample_rate)
    return np.concatenate([tempo.feed(audio), tempo.finish()])


def stretch(output: TTSOutput, speed: float) -> None:
    """Bring an output's audio, words and metadata to this speed."""
    output.audio = stretched(output.audio, output.sample_rate, speed)
    output.words = _retimed(output.words, speed)
    output.metadata = _lasting(output.metadata, len(output.audio) / output.sample_rate)


class StretchedChunks:
    """A stream's chunks at another speed, as `SpeechStream` and `AsyncSpeechStream` draw them."""

    def __init__(self, stream: AsyncSpeechStream, speed: float) -> None:
        self._stream, self._speed = stream, speed
        self.aclose = stream.aclose
        #: The filter, and the chunk whose end it still holds.
        self._held: tuple[Tempo, AudioChunk] | None = None
        self._seconds = 0.0
        self._cancelled = False

    async def next(self) -> AudioChunk | None:
        """The next chunk, or None at the end."""
        if chunk := await anext(self._stream, None):
            tempo = self._held[0] if self._held else Tempo(self._speed, chunk.sample_rate)
            self._held = tempo, chunk
            audio, words = tempo.feed(chunk.audio), _retimed(chunk.words, self._speed)
        elif self._held and not self._cancelled:
            (tempo, chunk), self._held = self._held, None
            audio, words = tempo.finish(), ()
        else:
            return None
        self._seconds += len(audio) / chunk.sample_rate
        return replace(chunk, audio=audio, words=words)

    def cancel(self) -> None:
        """End the speech, from any thread."""
        self._cancelled = True
        self._stream.close()

    @property
    def metadata(self) -> dict[str, Any]:
        """The stream's, for the audio that has been handed over."""
        return _lasting(self._stream.metadata, self._seconds)


def _retimed(words: Iterable[Word], speed: float) -> tuple[Word, ...]:
    return tuple(replace(word, start=word.start / speed, end=word.end / speed) for word in words)


def _lasting(metadata: dict[str, Any], seconds: float) -> dict[str, Any]:
    factor = {"real_time_factor": metadata["wall_seconds"] / seconds} if seconds else {}
    return {**metadata, "audio_seconds": seconds, **factor}
