"""A run: all of a call's pieces, made concurrently and handed over in order.

`generate` and `stream`, sync and async, are all this one loop.
"""

from __future__ import annotations

import asyncio
import sys
import time
from collections import Counter
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

from voicehub._adapter import Options, Samples
from voicehub._audio.pcm import seconds
from voicehub._audio.seams import Seams
from voicehub._dispatch.call import NOTHING_TO_SAY, Call
from voicehub._dispatch.reel import Reel, tagged
from voicehub._dispatch.source import pieces_of
from voicehub._dispatch.threads import call_on
from voicehub._dispatch.voice import VoiceKeeper
from voicehub._text.pieces import Piece
from voicehub.errors import (
    InvalidInputError,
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
        self._recording: set[Reel] = set()
        self._failed = self._closed = self._abandoned = False
        #: Where the last piece that was handed over whole ends.
        self._spoken = 0
        #: Where the last piece that was begun ends.
        self._heard = 0
        self._seconds = 0.0
        self._times: dict[str, float] = {}

    # The listener's side

    async def next(self) -> AudioChunk | None:
        """The next chunk, or None at the end. Any failure or cancellation ends the run."""
        if self._abandoned:
            raise LLMBackendRequestError(
                "The stream ended early, when a wait for it was cancelled."
            )
        if self._producer is None and not self._closed:
            self._times["start"] = time.perf_counter()
            self._session.active.add(self)
            self._producer = asyncio.create_task(self._produce())
            self._producer.add_done_callback(self._produced)
        try:
            chunk = await self._next_chunk()
        except BaseException as error:
            self._abandoned = isinstance(error, asyncio.CancelledError) and not self._closed
            await self.aclose()
            if isinstance(error, LLMBackendRequestError):
                error.retries = self._tally["retries"]
                if error.span is None:  # no take failed: the rest of the text was not spoken
                    known = len(self._call.text) if isinstance(self._call.text, str) else 0
                    error.span = self._spoken, max(known, self._heard)
                    error.discard = self._heard > self._spoken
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
                self._heard = piece.span[1]
                self._session.sample_rate = audio.sample_rate
                self._times.setdefault("first", time.perf_counter())
                return AudioChunk(samples, audio.sample_rate, piece.span, piece.text)
            if reel.error:
                raise reel.error
            self._reel, self._spoken = None, self._heard
            self._details = self._details or reel.details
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
            except asyncio.CancelledError:
                if self._producer and self._producer.cancelling():
                    raise
                self._new_reel().end(LLMBackendRequestError("The text's source was cancelled."))
            except BaseException as error:  # raised when the listener gets this far
                self._new_reel().end(error)

    def _produced(self, producer: asyncio.Task[None]) -> None:
        """However it ended, nobody may wait for ever, or take a part for the whole."""
        if producer.cancelled() or producer.exception():
            for reel in [*self._recording, self._new_reel()]:
                reel.end(LLMBackendRequestError("The speech was cancelled before its end."))
        self._session.active.discard(self)
        self._reels.put_nowait(None)

    def _new_reel(self) -> Reel:
        reel = Reel(self._call, self._tally)
        self._reels.put_nowait(reel)
        return reel

    async def _start_pieces(self, recordings: asyncio.TaskGroup) -> None:
        call = self._call
        options = await self._session.prepare(call.options)
        voice, turn, spoke = VoiceKeeper(call, options, self._tally), "", False
        async with aclosing(pieces_of(call)) as pieces:
            async for piece in pieces:
                if not call.has_speech(piece.text):
                    _, turn = tagged(call, turn, piece.text)
                    continue
                if piece.text == call.text:  # the usual case, which needs no task of its own
                    self._recording.add(reel := self._new_reel())
                    await reel.record(piece, options, turn, part=False)
                    return
                if not isinstance(call.text, str):
                    call.check_text(tagged(call, turn, piece.text.lstrip())[0])
                spoke, steady = True, await voice.options_for(piece)
                await self._unheard.acquire()
                if piece in voice.ready:
                    self._reels.put_nowait(voice.ready.pop(piece))
                else:
                    await self._making.acquire()
                    if self._failed:
                        return
                    self._recording.add(reel := self._new_reel())
                    task = recordings.create_task(self._record(reel, piece, steady, turn))
                    voice.watch(piece, reel, task)
                _, turn = tagged(call, turn, piece.text)
        if not spoke:
            raise InvalidInputError(NOTHING_TO_SAY)

    async def _record(self, reel: Reel, piece: Piece, options: Options, turn: str) -> None:
        try:
            await reel.record(piece, options, turn, part=True)
        finally:
            self._recording.discard(reel)
            self._failed |= reel.error is not None
            self._making.release()
