"""A run: all of a call's pieces, made concurrently and handed over in order.

`generate` and `stream`, sync and async, are all this one loop.
"""

from __future__ import annotations

import asyncio
import sys
import time
from collections import Counter
from contextlib import aclosing, suppress
from dataclasses import dataclass
from typing import Any

from voicehub._adapter import Options, Samples
from voicehub._audio.pcm import join, seconds
from voicehub._audio.seams import Seams
from voicehub._dispatch.call import NOTHING_TO_SAY, Call
from voicehub._dispatch.reel import Reel, tagged
from voicehub._dispatch.source import pieces_of
from voicehub._dispatch.threads import call_on
from voicehub._text.measure import is_speakable
from voicehub._text.pieces import Piece
from voicehub.errors import (
    InvalidInputError,
    LLMBackendCompatibilityError,
    LLMBackendRequestError,
)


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


class Run:
    def __init__(self, call: Call) -> None:
        self._call, self._session = call, call.session
        self._reels: asyncio.Queue[Reel | None] = asyncio.Queue()
        self._making = asyncio.Semaphore(call.concurrency)
        # A stream makes no more than that beyond the piece that is playing.
        self._unheard = asyncio.Semaphore(call.concurrency + 1 if call.stream else sys.maxsize)
        self._tally: Counter[str] = Counter()
        self._seams = Seams()
        self._producer: asyncio.Task[None] | None = None
        self._reel: Reel | None = None
        self._details: dict[str, Any] = {}
        self._failed = self._closed = False
        self._seconds = 0.0
        self._times: dict[str, float] = {}

    # The listener's side

    async def next(self) -> AudioChunk | None:
        """The next chunk, or None at the end. Any failure or cancellation ends the run."""
        if self._producer is None and not self._closed:
            self._times["start"] = time.perf_counter()
            self._session.active.add(self)
            self._producer = asyncio.create_task(self._produce())
            self._producer.add_done_callback(self._produced)
        try:
            chunk = await self._next_chunk()
        except BaseException as error:
            await self.aclose()
            if isinstance(error, LLMBackendRequestError):
                error.retries = self._tally["retries"]
            raise
        if chunk is None:
            await self.aclose()
        return chunk

    async def _next_chunk(self) -> AudioChunk | None:
        while not self._closed:
            if (reel := self._reel or await self._reels.get()) is None:
                break
            self._reel = reel
            item = await reel.get()
            if self._closed:
                break
            if item:
                piece, audio = item
                samples = self._seams.smooth(audio, piece)
                self._seconds += seconds(audio)
                self._session.sample_rate = audio.sample_rate
                self._times.setdefault("first", time.perf_counter())
                return AudioChunk(samples, audio.sample_rate, piece.span, piece.text)
            if reel.error:
                raise reel.error
            self._reel = None
            self._details = reel.details
            self._unheard.release()
        return None

    def cancel(self) -> None:
        """End the run and its requests, from any thread."""
        self._closed = True
        if self._producer and not self._producer.done():
            call_on(self._producer.get_loop(), self._cancel_once)

    def _cancel_once(self) -> None:
        if self._producer and not self._producer.cancelling():
            self._producer.cancel()

    async def aclose(self) -> None:
        """End the run, and wait until its requests have ended."""
        self._closed = True
        self._times.setdefault("end", time.perf_counter())
        if self._producer and not self._producer.done():
            self._cancel_once()
            await asyncio.wait([self._producer])
        self._session.active.discard(self)

    @property
    def metadata(self) -> dict[str, Any]:
        config, times = self._session.config, self._times
        wall = times.get("end", time.perf_counter()) - times["start"] if "start" in times else 0.0
        known = {
            "backend": config.backend.value,
            "engine_transport": config.transport.value,
            "model_type": self._session.support.model_type,
            "server_model": config.model,
            "audio_seconds": self._seconds,
            "wall_seconds": wall,
            "first_audio_seconds": times["first"] - times["start"] if "first" in times else None,
            "real_time_factor": wall / self._seconds if self._seconds else None,
            "pieces": 0,
            "retries": 0,
            **self._details,
            **({"seed": self._call.options.get("seed")} if self._tally["pieces"] != 1 else {}),
            **self._tally,
        }
        known = {name: value for name, value in known.items() if value is not None}
        if config.transport == "tokens":
            known["requested_seed"] = self._call.requested_seed
        return known

    # The engine's side

    async def _produce(self) -> None:
        async with asyncio.TaskGroup() as recordings:
            try:
                await self._start_pieces(recordings)
            except Exception as error:  # raised when the listener gets this far
                self._new_reel().end(error)

    def _produced(self, producer: asyncio.Task[None]) -> None:
        if producer.cancelled() and not self._closed:
            # Its loop is shutting down. What is left must not pass for the whole speech.
            error = LLMBackendRequestError("The stream was cancelled before its end.")
            self._new_reel().end(error)
        self._session.active.discard(self)
        self._reels.put_nowait(None)
        if self._reel and self._closed:
            self._reel.end()

    def _new_reel(self) -> Reel:
        reel = Reel(self._call, self._tally)
        self._reels.put_nowait(reel)
        return reel

    async def _start_pieces(self, recordings: asyncio.TaskGroup) -> None:
        call, adapter = self._call, self._session.adapter
        options: Options = await self._session.prepare(call.options)
        invented = adapter.invents_voice(options)
        first: tuple[Reel, asyncio.Task[None], str] | None = None
        turn = ""
        async with aclosing(pieces_of(call)) as pieces:
            async for piece in pieces:
                if call.needs_text and not is_speakable(piece.text):
                    continue
                if not isinstance(call.text, str):
                    call.check_text(piece.text)
                if first and invented:
                    options, invented = await self._hold_voice(options, *first), False
                await self._unheard.acquire()
                await self._making.acquire()
                if self._failed:
                    return
                reel = self._new_reel()
                reel.kept = [] if invented and adapter.holds_voice else None
                part = not isinstance(call.text, str) or len(piece.text) < len(call.text)
                recording = self._record(reel, piece, options, turn, part)
                if not part:  # the usual case, which needs no task of its own
                    await recording
                    return
                task = recordings.create_task(recording)
                text, turn = tagged(call, turn, call.spoken(piece.text))
                first = first or (reel, task, text)
        if first is None:
            raise InvalidInputError(NOTHING_TO_SAY)

    async def _record(
        self, reel: Reel, piece: Piece, options: Options, turn: str, part: bool
    ) -> None:
        await reel.record(piece, options, turn, part=part)
        self._failed |= reel.error is not None
        self._making.release()

    async def _hold_voice(
        self, options: Options, reel: Reel, recording: asyncio.Task[None], text: str
    ) -> Options:
        """Each request would invent another voice, so the later pieces clone the first."""
        adapter, reason = self._session.adapter, "cannot clone its own voice"
        if adapter.holds_voice:
            await asyncio.wait([recording])
            if reel.error:
                return options
            reason = "made a first piece that is too long to clone"
            with suppress(LLMBackendCompatibilityError):
                if reel.kept:
                    return adapter.hold_voice(
                        options, self._session.clips.from_take(join(reel.kept)), text
                    )
        adapter.warn(
            f"{reason}, so the voice may change between pieces. For one steady voice, save a "
            "short take and use it as reference_audio with a model that clones."
        )
        return options
