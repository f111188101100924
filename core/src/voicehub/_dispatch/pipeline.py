"""All of a call's pieces, made concurrently and handed over in order.

`generate` and `stream`, sync and async, are all this one loop.
"""

import asyncio
import sys
import time
from collections import deque
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

from voicehub._dispatch.buffer import PieceBuffer
from voicehub._dispatch.call import CheckedCall
from voicehub._dispatch.steady_voice import SteadyVoice
from voicehub._dispatch.supervisor import NO_SUPERVISOR, Supervisor, supervising, unspoken
from voicehub._dispatch.text_source import pieces_of
from voicehub._dispatch.threads import call_on
from voicehub._dispatch.words import TimedAudio, shifted
from voicehub._media.audio.pcm import seconds, silence
from voicehub._media.audio.seams import Seams
from voicehub._media.text.pieces import Piece, in_turn
from voicehub._types import Audio, Samples, Word
from voicehub._warnings import collecting
from voicehub.errors import LLMBackendRequestError


@dataclass(frozen=True, eq=False)
class AudioChunk:
    """Some of a stream's speech."""

    #: Mono float32 samples.
    audio: Samples
    sample_rate: int
    #: Where the piece that this chunk is part of lies in the text, as (start, end).
    span: tuple[int, int]
    #: That piece's text.
    text: str
    #: With `word_timings`, the words that no earlier chunk had. They may lie outside this one.
    words: tuple[Word, ...] = ()


class Pipeline:
    def __init__(self, call: CheckedCall, supervisor: Supervisor | None = None) -> None:
        self._call, self._backend = call, call.backend
        self._supervisor = supervisor or NO_SUPERVISOR
        self._buffers: asyncio.Queue[PieceBuffer | Piece | None] = asyncio.Queue()
        # One more piece is made while a checker listens.
        self._request_slots = asyncio.Semaphore(call.concurrency + bool(call.checker))
        # A stream makes at most `concurrency` pieces beyond the one that is playing.
        self._room_ahead = asyncio.Semaphore(call.concurrency + 1 if call.live else sys.maxsize)
        self._seams = Seams()
        self._producer: asyncio.Task[None] | None = None
        self._buffer: PieceBuffer | None = None
        self._ready: deque[tuple[Piece, Audio | None]] = deque()
        self._rate = 0
        self._details: dict[str, Any] = {}
        self._filling: set[PieceBuffer] = set()
        self._failed = self._closed = self._abandoned = False
        #: Where the last piece that was handed over whole ends.
        self._finished_to = 0
        #: Where the last piece that was begun ends.
        self._started_to = 0
        self._seconds = 0.0
        self._times: dict[str, float] = {}

    # The listener's side

    async def next(self) -> AudioChunk | None:
        """The next chunk, or None at the end. Any failure or cancellation ends the call."""
        if self._abandoned:
            raise LLMBackendRequestError("The stream ended early: a wait for it was cancelled.")
        if self._producer is None and not self._closed:
            self._times["start"] = time.perf_counter()
            self._backend.active.add(self)
            self._producer = asyncio.create_task(
                self._produce(), context=collecting(self._call.warnings)
            )
            self._producer.add_done_callback(self._produced)
        try:
            chunk = await self._next_chunk()
        except BaseException as error:
            self._abandoned = isinstance(error, asyncio.CancelledError) and not self._closed
            await self.aclose()
            if isinstance(error, LLMBackendRequestError):
                error.retries = self._call.counts["retries"]
                if error.span is None:  # no take failed: the rest of the text was not spoken
                    known = len(self._call.text) if isinstance(self._call.text, str) else 0
                    error.span = self._finished_to, max(known, self._started_to)
                    error.discard = self._started_to > self._finished_to
            raise
        if chunk is None:
            await self.aclose()
        return chunk

    async def _next_chunk(self) -> AudioChunk | None:
        # A pause has the rate of the speech, so one that comes first waits for the first audio.
        while not (self._ready and self._rate) and (item := await self._next_item()):
            self._ready.append(item)
            self._rate = self._rate or (item[1].sample_rate if item[1] else 0)
        if self._closed or not self._ready:
            return None
        piece, audio = self._ready.popleft()
        rate = self._rate or self._backend.adapter.sample_rate
        audio = audio or silence(piece.pause * self._call.pause_scale, rate)
        samples = self._seams.smooth(audio, piece)
        words = shifted(audio.words, self._seconds) if isinstance(audio, TimedAudio) else ()
        self._seconds += seconds(audio)
        self._started_to = piece.span[1]
        self._finished_to = self._started_to if piece.pause else self._finished_to
        self._backend.sample_rate = self._rate or self._backend.sample_rate
        self._times.setdefault("first", time.perf_counter())
        return AudioChunk(samples, audio.sample_rate, piece.span, piece.text, words)

    async def _next_item(self) -> tuple[Piece, Audio | None] | None:
        """The next audio, or the next pause, which has none yet."""
        while not self._closed:
            if (buffer := self._buffer or await self._buffers.get()) is None:
                self._buffers.put_nowait(None)
                break
            if isinstance(buffer, Piece):
                return buffer, None
            self._buffer = buffer
            item = await buffer.get()
            if self._closed:
                break
            if item:
                return item
            if buffer.error:
                raise buffer.error
            self._buffer, self._finished_to = None, self._started_to
            self._details = self._details or buffer.details
            self._room_ahead.release()
        return None

    def cancel(self) -> None:
        """End the call and its requests, from any thread."""
        self._closed = True
        if self._producer and not self._producer.done():
            call_on(self._producer.get_loop(), self._cancel_once)

    def _cancel_once(self) -> None:
        if self._producer and not self._producer.cancelling():
            self._producer.cancel()

    async def aclose(self) -> None:
        """End the call, and wait until its requests have ended."""
        self._closed = True
        self._times.setdefault("end", time.perf_counter())
        if self._producer and not self._producer.done():
            self._cancel_once()
            await asyncio.wait([self._producer])
        self._backend.active.discard(self)

    @property
    def metadata(self) -> dict[str, Any]:
        call, config, times = self._call, self._backend.config, self._times
        wall = times.get("end", time.perf_counter()) - times["start"] if "start" in times else 0.0
        known = {
            "backend": config.backend.value,
            "engine_transport": config.transport.value,
            "model_type": self._backend.support.model_type,
            "server_model": config.model,
            "audio_seconds": self._seconds,
            "wall_seconds": wall,
            "first_audio_seconds": times["first"] - times["start"] if "first" in times else None,
            "real_time_factor": wall / self._seconds if self._seconds else None,
            "pieces": 0,
            "retries": 0,
            "checked": call.checked,
            "warnings": list(call.warnings),
            **self._details,
            **({"seed": call.options.get("seed")} if call.counts["pieces"] != 1 else {}),
            **call.counts,
        }
        known = {name: value for name, value in known.items() if value is not None}
        if config.transport == "tokens":
            known["requested_seed"] = call.requested_seed
        return known

    # The engine's side

    async def _produce(self) -> None:
        supervising.set(self._supervisor)
        async with asyncio.TaskGroup() as tasks:
            try:
                await self._start_pieces(tasks)
            except asyncio.CancelledError:
                if self._producer and self._producer.cancelling():
                    raise
                self._new_buffer().end(LLMBackendRequestError("The text's source was cancelled."))
            except BaseException as error:  # raised when the listener gets this far
                self._new_buffer().end(error)

    def _produced(self, producer: asyncio.Task[None]) -> None:
        """If the producer was stopped, the listener gets an error and not an early, quiet end."""
        if producer.cancelled() or producer.exception():
            for buffer in [*self._filling, self._new_buffer()]:
                buffer.end(_cancelled())
        self._backend.active.discard(self)
        self._buffers.put_nowait(None)

    def _new_buffer(self) -> PieceBuffer:
        buffer = PieceBuffer(streams=self._call.live)
        self._buffers.put_nowait(buffer)
        return buffer

    async def _start_pieces(self, tasks: asyncio.TaskGroup) -> None:
        call, start = self._call, self._supervisor.start
        async with self._supervisor.working(None):
            voice = SteadyVoice(call, await call.prepare())
        next_tag, spoke = "", start > 0
        async with aclosing(pieces_of(call)) as pieces:
            async for piece in pieces:
                if start and piece.start <= start:
                    said, piece = unspoken(piece, start)
                    next_tag = in_turn(call.turn_tag, said, next_tag)[1]
                if piece.pause:
                    self._buffers.put_nowait(piece)
                    spoke = True
                speaker_tag = next_tag
                text, next_tag = in_turn(call.turn_tag, piece.spoken.lstrip(), speaker_tag)
                if not call.has_speech(piece.spoken):
                    continue
                if not isinstance(call.text, str):
                    call.check_text(text)
                await self._room_ahead.acquire()
                await self._request_slots.acquire()
                if self._failed:
                    return
                self._filling.add(buffer := self._new_buffer())
                tasks.create_task(self._fill(buffer, voice, piece, speaker_tag))
                spoke = True
        if not spoke:
            raise call.nothing_to_say()

    async def _fill(self, buffer: PieceBuffer, voice: SteadyVoice, piece: Piece, tag: str) -> None:
        try:
            async with self._supervisor.working(piece):
                await voice.speak(piece, buffer, tag)
        except BaseException as error:  # raised when the listener gets this far
            self._failed = True
            buffer.end(_cancelled() if isinstance(error, asyncio.CancelledError) else error)
        finally:
            buffer.end()
            self._filling.discard(buffer)
            self._request_slots.release()


def _cancelled() -> LLMBackendRequestError:
    return LLMBackendRequestError("The speech was cancelled before its end.")
