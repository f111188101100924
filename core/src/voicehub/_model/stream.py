"""The results of `stream` and `astream`."""

from __future__ import annotations

from typing import Any, Self

from voicehub._dispatch.run import AudioChunk, Run
from voicehub._dispatch.threads import on_private_loop, run_blocking


class _Stream:
    def __init__(self, run: Run) -> None:
        self._run = run

    @property
    def metadata(self) -> dict[str, Any]:
        """As `TTSOutput.metadata`, for what has been handed over so far."""
        return self._run.metadata

    def __del__(self) -> None:
        self._run.cancel()  # so that `break` ends the engine's work


class SpeechStream(_Stream):
    """Chunks of speech, as they are made. Work starts when the first is asked for."""

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> AudioChunk:
        if (chunk := run_blocking(self._run.next())) is None:
            raise StopIteration
        return chunk

    def close(self) -> None:
        """End the engine's requests at once. Another thread may call this to interrupt."""
        self._run.cancel()
        if not on_private_loop():
            run_blocking(self._run.aclose())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncSpeechStream(_Stream):
    """The async twin of `SpeechStream`. Cancelling the task that waits on it closes it."""

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> AudioChunk:
        if (chunk := await self._run.next()) is None:
            raise StopAsyncIteration
        return chunk

    def close(self) -> None:
        """Interrupt from any thread or callback, without waiting."""
        self._run.cancel()

    async def aclose(self) -> None:
        await self._run.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()
