"""One model's part in a speech: its slot, its time limit and its call."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, nullcontext
from dataclasses import replace
from typing import Any

from voicehub import AudioChunk, BadTakeError, LLMBackend, LLMBackendTimeoutError
from voicehub.internal import as_checker
from voicehub.plugin import Piece, Supervisor, get_aligner
from voicehub_server.errors import CheckerError
from voicehub_server.keys.ring import Key
from voicehub_server.keys.slots import Turn
from voicehub_server.models.catalog import Choice
from voicehub_server.speech import Speech
from voicehub_voices import Voice

# A piece that is made whole before it is heard has this much longer: slow speech, in real time.
_SECONDS_PER_BYTE = 0.1


class Attempt:
    """The constructor checks the options' values. No work starts until the audio is asked for.

    Args:
        speech: With only those options that this model takes.
        start: Where in the text to begin.
        patient: Whether to wait before a retry, as when no other model could take over.
        warnings: What the caller must know if this model speaks.
    """

    def __init__(
        self,
        choice: Choice,
        speech: Speech,
        *,
        key: Key,
        request_id: str,
        start: int,
        patient: bool,
        warnings: list[str],
    ) -> None:
        self.choice, self._served, self._warnings = choice, choice.served, warnings
        # The key's slot comes first, so that a request that waits for it holds none of the model's.
        self.turn = Turn(key.slots, self._served.slots, key=key.name, begun=start > 0)
        #: Whether its audio is held back, so that another model could still say all of the text.
        self.holds_back = speech.delivery == "whole"
        self.voice = voice = _paced(choice.voice.with_options(speech.options), speech.speed)
        backend, arrives = voice.model.llm_backend, not isinstance(speech.text, str)
        # vLLM-Omni sends its word timings only with a finished piece.
        is_timed = backend is LLMBackend.VLLM and voice.options.get("word_timings")
        check = self._served.rules.check
        is_checked = as_checker(voice.options.get("check") if check is None else check)
        self._pieces_come_whole = self.holds_back or is_checked or is_timed
        self._clock: asyncio.Timeout | None = None
        #: What the first piece is allowed, once it has begun.
        self._piece_seconds: float | None = None
        self._limit = self._served.rules.first_audio_seconds
        # A whole text holds its slot to the end, and arriving text takes one for each piece.
        # A model in this process may download a voice as it prepares, and holds no slot for that.
        self._queues_first = not arrives and backend is not LLMBackend.NATIVE
        self._queues_late = not arrives and backend is LLMBackend.NATIVE
        self._slot = AsyncExitStack()
        by_piece = self._limit or key.name or not self._queues_first
        supervisor = Supervisor(
            request_id=request_id,
            start=start,
            working=self._working if by_piece else nullcontext,
            judging=self._judging,
            patient=patient,
            whole=self.holds_back,
        )
        self._last_metadata: dict[str, Any] | None = None
        self._stream = voice.astream(speech.text, check=check, supervisor=supervisor)

    @property
    def metadata(self) -> dict[str, Any]:
        """As `TTSOutput.metadata`, for the audio that it has handed over."""
        made = self._last_metadata or self._stream.metadata
        if self.holds_back:
            made = {"audio_seconds": 0, "retries": made["retries"], "warnings": []}
        return {**made, "warnings": [*self._warnings, *made["warnings"]]}

    async def chunks(self) -> AsyncGenerator[AudioChunk, None]:
        """The audio as it is made or, for a `whole` speech, once all of it is."""
        if self._served.failed:
            await self._served.preload()
        held = []
        with self._using_model():
            async with self.turn if self._queues_first else self._slot, self._stream as stream:
                chunk = await self._first_chunk()
                while chunk:
                    if self.holds_back:
                        held.append(chunk)
                    else:
                        yield chunk
                    chunk = await anext(stream, None)
        self.holds_back = False
        for chunk in held:
            yield chunk

    @contextmanager
    def _using_model(self) -> Iterator[None]:
        with self._served.idle.in_use():
            try:
                yield
            finally:
                # The loop's cancelled timers refer to this attempt for minutes, and the stream
                # would keep the weights of a model that has been unloaded.
                self._last_metadata = self._stream.metadata
                del self._stream

    @asynccontextmanager
    async def _working(self, piece: Piece | None) -> AsyncIterator[None]:
        """The clock runs while the model works, and not in the queue or while text is awaited."""
        limit = self._limit
        if piece is None:
            wakes = self._served.rules.keep_alive is not None and not self._served.model.is_loaded
            self._allow(None if wakes else limit)
            yield
            self._allow(None)
            if self._queues_late:
                await self._slot.enter_async_context(self.turn)
            return
        async with self.turn:
            if limit and self._piece_seconds is None:
                size = len(piece.spoken.encode()) if self._pieces_come_whole else 0
                self._piece_seconds = limit + size * _SECONDS_PER_BYTE
                self._allow(self._piece_seconds)
            yield

    @contextmanager
    def _judging(self) -> Iterator[None]:
        """The clock stops too, or a slow checker would have a good engine taken for a dead one."""
        self._allow(None)
        try:
            yield
        except BadTakeError:
            raise
        except Exception as error:
            if self.voice.options.get("word_timings") and not get_aligner(self.voice.language):
                raise  # the engine has turned out to give no timings, which is no one's failure
            raise CheckerError from error
        finally:
            self._allow(self._piece_seconds)

    async def _first_chunk(self) -> AudioChunk | None:
        """Wait for it under the clock that `_working` sets."""
        try:
            async with asyncio.timeout(None) if self._limit else nullcontext() as self._clock:
                chunk = await anext(self._stream, None)
        except TimeoutError:
            if not (self._clock and self._clock.expired()):
                raise
            problem = f"The engine sent no audio in time: first_audio_seconds is {self._limit:g}."
            raise LLMBackendTimeoutError(problem) from None
        finally:
            self._clock = None
        if not self.choice.is_forwarded:
            self._served.spoke()
        return chunk

    def _allow(self, seconds: float | None) -> None:
        if self._clock and not self._clock.expired():
            self._clock.reschedule(seconds and asyncio.get_running_loop().time() + seconds)


def _paced(voice: Voice, speed: float) -> Voice:
    """The voice at `speed` times its own pace, since many clients always send a speed of 1.

    No engine is asked for it: one would shift the pitch, and another stop streaming.
    """
    if speed in (1, None):
        return voice
    pace = Voice(voice.model, {"speed": speed}).speed * voice.speed  # each is checked
    stretch = voice.model.llm_backend is not LLMBackend.NATIVE
    return replace(voice, stretch=stretch).with_options({"speed": pace})
