"""The results of `stream` and `astream`."""

from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from typing import Any

from voicehub._dispatch.pipeline import AudioChunk, Pipeline
from voicehub._dispatch.threads import on_private_loop, run_blocking


class _Stream:
    def __init__(self, run: Pipeline) -> None:
        self._pipeline = run

    @property
    def metadata(self) -> dict[str, Any]:
        """As `TTSOutput.metadata`, for what has been handed over so far."""
        return self._pipeline.metadata

    def __del__(self) -> None:
        self._pipeline.cancel()  # so that `break` ends the engine's work


class SpeechStream(_Stream, Iterator[AudioChunk], AbstractContextManager["SpeechStream"]):
    """Chunks of speech, as they are made. Work starts when the first is asked for."""

    def __next__(self) -> AudioChunk:
        if (chunk := run_blocking(self._pipeline.next())) is None:
            raise StopIteration
        return chunk

    def close(self) -> None:
        """End the engine's requests at once. Another thread may call this to interrupt."""
        self._pipeline.cancel()
        if not on_private_loop():
            run_blocking(self._pipeline.aclose())

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncSpeechStream(
    _Stream, AsyncIterator[AudioChunk], AbstractAsyncContextManager["AsyncSpeechStream"]
):
    """The async twin of `SpeechStream`. Cancelling the task that waits on it closes it."""

    async def __anext__(self) -> AudioChunk:
        if (chunk := await self._pipeline.next()) is None:
            raise StopAsyncIteration
        return chunk

    def close(self) -> None:
        """Interrupt from any thread or callback, without waiting."""
        self._pipeline.cancel()

    async def aclose(self) -> None:
        """End the engine's requests, and wait until they have ended."""
        await self._pipeline.aclose()

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()
