"""One model's part in a speech: its slot, its time limit and its call."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Awaitable, Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, nullcontext
from typing import Any, TypeVar

from voicehub import (
    AudioChunk,
    LLMBackend,
    LLMBackendRequestError,
    LLMBackendTimeoutError,
    TTSOutput,
)
from voicehub.plugin import Piece, Supervisor
from voicehub_server.models.catalog import Choice
from voicehub_server.models.slots import Turn

T = TypeVar("T")

# A piece that is made whole before it is heard has this much longer: slow speech, in real time.
_SECONDS_PER_BYTE = 0.1


class Attempt:
    """The constructor checks the options' values. No work starts until the audio is asked for.

    Args:
        start: Where in the text to begin.
        patient: Whether to wait before a retry, as when no other model could take over.
        warnings: What the caller must know if this model speaks.
    """

    def __init__(
        self,
        choice: Choice,
        text: str | AsyncIterable[str],
        options: Mapping[str, Any],
        *,
        request_id: str,
        start: int,
        patient: bool,
        warnings: list[str],
    ) -> None:
        self.choice, self._served, self._text = choice, choice.served, text
        self.turn = Turn(self._served.slots, begun=start > 0)
        timed = options.get("word_timings", choice.options.get("word_timings"))
        # vLLM-Omni sends its word timings only with a finished piece.
        self._is_whole = bool(
            self._served.checker or (timed and choice.model.llm_backend is LLMBackend.VLLM)
        )
        self._warnings = warnings
        self._clock: asyncio.Timeout | None = None
        self._timing_a_piece = False
        self._limit = self._served.rules.first_audio_seconds
        #: A model in this process may download a voice as it prepares, and holds no slot for that.
        self._queues_late = isinstance(text, str) and choice.model.llm_backend is LLMBackend.NATIVE
        self._held = AsyncExitStack()
        is_watched = self._limit or self._queues_late or not isinstance(text, str)
        working = self._working if is_watched else nullcontext
        self._arguments: dict[str, Any] = {
            "generation_config": choice.options,
            "check": self._served.checker,
            "supervisor": Supervisor(
                request_id=request_id, start=start, working=working, patient=patient
            ),
            **options,
        }
        self._stream = choice.model.astream(text, **self._arguments)
        self._outcome: dict[str, Any] | None = None

    @property
    def metadata(self) -> dict[str, Any]:
        """As `TTSOutput.metadata`, so far."""
        metadata = self._outcome or self._stream.metadata
        return {**metadata, "warnings": [*self._warnings, *metadata.get("warnings", ())]}

    async def chunks(self) -> AsyncGenerator[AudioChunk, None]:
        """The audio as it is made."""
        async with await self._admission(), self._stream as stream:
            if first := await self._in_time(anext(stream, None)):
                yield first
                async for chunk in stream:
                    yield chunk

    async def output(self) -> TTSOutput:
        """All of the audio at once."""
        self._is_whole = True
        try:
            async with await self._admission():
                making = self.choice.model.agenerate(
                    self._text, on_progress=lambda _: self._allow(None), **self._arguments
                )
                output = await self._in_time(making)
        except LLMBackendRequestError as error:
            self._outcome = {"retries": error.retries}
            raise
        self._outcome = output.metadata
        return output

    async def _admission(self) -> AbstractAsyncContextManager[object]:
        """A whole text holds its slot to the end. Arriving text takes it piece by piece."""
        if self._served.failed:
            await self._served.preload()
        return self.turn if isinstance(self._text, str) and not self._queues_late else self._held

    @asynccontextmanager
    async def _working(self, piece: Piece | None) -> AsyncIterator[None]:
        """The clock runs while the model works, and not in the queue or while text is awaited."""
        limit = self._limit
        if piece is None:
            self._allow(limit)
            yield
            self._allow(None)
            if self._queues_late:
                await self._held.enter_async_context(self.turn)
            return
        async with self.turn:
            if limit and not self._timing_a_piece:
                self._timing_a_piece = True
                self._allow(limit + self._is_whole * _SECONDS_PER_BYTE * len(piece.spoken.encode()))
            yield

    async def _in_time(self, making: Awaitable[T]) -> T:
        """Await the first audio, or all of it, under the clock that `_working` sets."""
        try:
            async with asyncio.timeout(None) if self._limit else nullcontext() as self._clock:
                audio = await making
        except TimeoutError:
            if not (self._clock and self._clock.expired()):
                raise
            problem = f"The engine sent no audio in time: first_audio_seconds is {self._limit:g}."
            raise LLMBackendTimeoutError(problem) from None
        finally:
            self._clock = None
        if self.choice.model is self._served.model:
            self._served.spoke()
        return audio

    def _allow(self, seconds: float | None) -> None:
        if self._clock and not self._clock.expired():
            self._clock.reschedule(seconds and asyncio.get_running_loop().time() + seconds)
