"""A reel: one piece's audio, on its way from the engine to the listener."""

from __future__ import annotations

import asyncio
import random
from collections import Counter, deque
from functools import partial
from itertools import count
from typing import Any

from voicehub._adapter import Audio, Job, Options
from voicehub._audio.pcm import join, seconds
from voicehub._dispatch.call import Call
from voicehub._dispatch.retry import back_off, deadline
from voicehub._dispatch.take import Take
from voicehub._text.measure import weight
from voicehub._text.pieces import Piece, split
from voicehub.errors import (
    GarbledSpeechError,
    LLMBackendRequestError,
    RunawaySpeechError,
    TruncatedSpeechError,
    WrongWordsError,
)

# The most that one piece of a stream runs ahead of its listener.
_AHEAD_SECONDS = 60
_SMALLEST_TO_SPLIT = 60


def tagged(call: Call, turn: str, text: str) -> tuple[str, str]:
    """`text` with the tag of the turn that it starts in, and the tag of the turn it ends in."""
    pattern = call.session.adapter.turn_tag
    if pattern is None:
        return text, ""
    text = text if pattern.match(text) else turn + text
    return text, [turn, *(found[0] for found in pattern.finditer(text))][-1]


class Reel:
    def __init__(self, call: Call, tally: Counter[str]) -> None:
        self._call, self._tally = call, tally
        self._items: deque[tuple[Piece, Audio]] = deque()
        self._seconds = 0.0
        self._changed = asyncio.Event()
        self._ended = False
        self._delivered = 0
        self._span = (0, 0)
        self._unheard: list[Audio] = []
        self._timeout: asyncio.Timeout
        #: Whether the listener has reached this reel. From then on, what is delivered is final.
        self.playing = False
        self.error: BaseException | None = None
        #: What its last take adds to the metadata.
        self.details: dict[str, Any] = {}
        #: Set to a list to have the audio kept there as well.
        self.kept: list[Audio] | None = None

    async def get(self) -> tuple[Piece, Audio] | None:
        """The next audio with the piece that it speaks; None at the end."""
        self.playing = True
        while not self._items and not self._ended:
            await self._change()
        if not self._items:
            return None
        piece, audio = self._items.popleft()
        self._seconds -= seconds(audio)
        self._changed.set()
        return piece, audio

    def end(self, error: BaseException | None = None) -> None:
        if not self._ended:
            self._ended, self.error = True, error
            self._changed.set()

    async def _change(self) -> None:
        self._changed.clear()
        await self._changed.wait()

    async def record(self, piece: Piece, options: Options, turn: str, *, part: bool) -> None:
        """Speak the piece. `part` says that it is one of several."""
        session = self._call.session
        try:
            async with session.turn(), deadline(session.config.timeout) as self._timeout:
                await self._speak(piece, options, turn, part)
        except LLMBackendRequestError as error:
            error.span = self._span
            error.discard = not self._rewind()
            if self._unheard and len({audio.sample_rate for audio in self._unheard}) == 1:
                partial_audio = join(self._unheard)
                error.audio, error.sample_rate = partial_audio.samples, partial_audio.sample_rate
            self.end(session.scrub(error))
        except asyncio.CancelledError:
            self.end(LLMBackendRequestError("The speech was cancelled before its end."))
            raise
        except BaseException as error:  # raised in the listener instead
            self.end(error)
        else:
            self.end()

    async def _speak(self, piece: Piece, options: Options, turn: str, part: bool) -> None:
        call, self._span = self._call, piece.span
        text, _ = tagged(call, turn, call.spoken(piece.text))
        for retries in count():
            self._delivered = 0
            take = Take(
                call, Job(text, options, call.stream), partial(self._put, piece), self._timeout
            )
            self._unheard = take.held
            try:
                await take.make()
            except LLMBackendRequestError as failure:
                error = call.session.adapter.diagnose(failure)
                babble = isinstance(
                    error, RunawaySpeechError | GarbledSpeechError | WrongWordsError
                )
                if not self._rewind(babble) or retries >= call.max_retries:
                    raise error from error.__cause__
                truncated = isinstance(error, TruncatedSpeechError)
                if truncated and (part or retries) and (halves := self._halves(piece)):
                    break
                if truncated or babble:
                    if call.fixed:
                        raise error from None
                    options = self._reseeded(options)
                elif not await back_off(error, retries, self._timeout):
                    raise error from error.__cause__
                self._tally["retries"] += 1
            else:
                self._tally.update(take.tokens, pieces=1, retries=take.retries)
                self._delivered = 0
                self.details = {**take.details, "seed": options.get("seed")}
                return
        self._tally["retries"] += 1
        for half in halves:
            await self._speak(half, options, turn, part=True)
            _, turn = tagged(call, turn, half.text)

    def _halves(self, piece: Piece) -> list[Piece]:
        size = weight(piece.text)
        if size < _SMALLEST_TO_SPLIT or self._call.piece_chars is None:
            return []
        halves = [
            p
            for p in split(piece.text, size * 2 // 3, piece.start)
            if self._call.has_speech(p.text)
        ]
        return halves if len(halves) > 1 else []

    def _reseeded(self, options: Options) -> Options:
        """Engines are often deployed with a fixed seed, which would repeat the bad take."""
        if not self._call.session.validator.accepts("seed"):
            return options
        return {**options, "seed": random.SystemRandom().getrandbits(31)}

    def _rewind(self, babble: bool = False) -> bool:
        """Withdraw the current take's audio. False if it is too late for all of it.

        What is playing is left to play out, unless it is `babble`.
        """
        withdrawn = min(self._delivered, len(self._items)) if babble or not self.playing else 0
        for _ in range(withdrawn):
            self._seconds -= seconds(self._items.pop()[1])
            if self.kept:
                self.kept.pop()
        self._delivered -= withdrawn
        return not self._delivered

    async def _put(self, piece: Piece, audio: Audio) -> None:
        self._items.append((piece, audio))
        self._seconds += seconds(audio)
        self._delivered += 1
        self._changed.set()
        if self.kept is not None:
            self.kept.append(audio)
            if sum(map(seconds, self.kept)) > _AHEAD_SECONDS:  # no use as a reference clip
                self.kept = None
        if self._call.stream and self._seconds > _AHEAD_SECONDS:
            # Time spent waiting for the listener is not the engine's, so the clock stops.
            clock = asyncio.get_running_loop().time
            left = (self._timeout.when() or 0) - clock()
            self._timeout.reschedule(None)
            while self._seconds > _AHEAD_SECONDS:
                await self._change()
            self._timeout.reschedule(clock() + left)
