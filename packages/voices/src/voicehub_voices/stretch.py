"""Speech at another pace and the same pitch, for a model that cannot change its own."""

import asyncio
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from voicehub import AsyncSpeechStream, AudioChunk, LLMBackendRequestError, TTSOutput, Word
from voicehub_audio.internal import Tempo, stretched


def stretch(output: TTSOutput, speed: float, path: str | None) -> TTSOutput:
    """Bring an output's audio, words and metadata to this speed, and save it at any `path`."""
    output.audio = stretched(output.audio, output.sample_rate, speed)
    output.words = _retimed(output.words, speed)
    output.metadata = _lasting(output.metadata, len(output.audio) / output.sample_rate)
    if path is not None:
        output.save(path)
    return output


class StretchedChunks:
    """A stream's chunks at another speed, as `SpeechStream` and `AsyncSpeechStream` draw them."""

    def __init__(self, stream: AsyncSpeechStream, speed: float) -> None:
        self._stream, self._speed = stream, speed
        #: A piece's filter, and the chunk whose end it still holds.
        self._held: tuple[Tempo, AudioChunk] | None = None
        self._ready: deque[AudioChunk] = deque()
        #: It waits until the speech before it has been handed over.
        self._error: Exception | None = None
        self._ended = self._closed = False
        self._seconds = 0.0

    async def next(self) -> AudioChunk | None:
        """The next chunk, or None at the end."""
        try:
            while not (self._ready or self._ended):
                await self._draw()
        except asyncio.CancelledError:
            self._error = LLMBackendRequestError("The stream ended early, at a cancelled wait.")
            await self.aclose()
            raise
        if self._ready and not self._closed:
            chunk = self._ready.popleft()
            self._seconds += len(chunk.audio) / chunk.sample_rate
            return chunk
        if self._error:
            raise self._error
        return None

    async def _draw(self) -> None:
        try:
            chunk = await anext(self._stream, None)
        except Exception as error:
            chunk, self._error = None, error
        if chunk and len(chunk.audio) > chunk.sample_rate:
            self._ready += await asyncio.to_thread(list, self._stretched(chunk))
        else:  # for a second of audio, a thread would cost more than the work
            self._ready += self._stretched(chunk)
        self._ended = self._ended or chunk is None

    def _stretched(self, chunk: AudioChunk | None) -> Iterator[AudioChunk]:
        """Each piece has a filter of its own, so that all of its audio comes under its span."""
        if self._held and (chunk is None or chunk.span != self._held[1].span):
            (tempo, last), self._held = self._held, None
            if len(rest := tempo.finish()):
                yield replace(last, audio=rest, words=())
        if chunk:
            tempo = self._held[0] if self._held else Tempo(self._speed, chunk.sample_rate)
            self._held = tempo, chunk
            if len(audio := tempo.feed(chunk.audio)) or chunk.words:
                yield replace(chunk, audio=audio, words=_retimed(chunk.words, self._speed))

    def cancel(self) -> None:
        """End the speech, from any thread."""
        self._ended = self._closed = True
        self._stream.close()

    async def aclose(self) -> None:
        """End the speech, and wait until its requests have ended."""
        self.cancel()
        await self._stream.aclose()

    @property
    def metadata(self) -> dict[str, Any]:
        """The stream's, for the audio that has been handed over."""
        return _lasting(self._stream.metadata, self._seconds)


def _retimed(words: Iterable[Word], speed: float) -> tuple[Word, ...]:
    return tuple(replace(word, start=word.start / speed, end=word.end / speed) for word in words)


def _lasting(metadata: dict[str, Any], seconds: float) -> dict[str, Any]:
    factor = {"real_time_factor": metadata["wall_seconds"] / seconds} if seconds else {}
    return {**metadata, "audio_seconds": seconds, **factor}
