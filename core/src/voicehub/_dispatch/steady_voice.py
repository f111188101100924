"""One voice for a long text, from a model that would invent another for each request."""

import asyncio
from functools import partial
from itertools import count, islice

from voicehub._dispatch.buffer import PieceBuffer
from voicehub._dispatch.call import CheckedCall
from voicehub._dispatch.piece import speak_piece
from voicehub._media.audio.pcm import join
from voicehub._media.text.measure import is_speakable, sample_score
from voicehub._media.text.pieces import Piece, in_turn
from voicehub._types import Audio, Options
from voicehub.errors import LLMBackendRequestError


class SteadyVoice:
    """One piece is spoken first, as the sample, and all of the others clone that take."""

    def __init__(self, call: CheckedCall, options: Options) -> None:
        self._call, self._options, adapter = call, options, call.backend.adapter
        invents = adapter.invents_voice(options)
        self._needs_sample = invents and adapter.holds_voice
        self._may_change = invents and not adapter.holds_voice
        self._numbers = count(1)
        self._lock = asyncio.Lock()
        self._sample: Piece | None = None
        self._speech: list[tuple[Piece, Audio]] = []
        #: Whether the sample's take is part of the speech, and was not made only to be cloned.
        self._sample_is_heard = options.get("speed", 1) == 1

    async def speak(self, piece: Piece, buffer: PieceBuffer, speaker_tag: str) -> None:
        """Speak a piece of the call, as `speak_piece` does. Start these in the text's order."""
        speak = partial(speak_piece, self._call, piece, buffer=buffer, speaker_tag=speaker_tag)
        if self._may_change and next(self._numbers) == 2:
            self._call.warn_voice_may_change("cannot clone its own voice")
        async with self._lock:
            if self._needs_sample and self._sample is None and not self._call.is_whole(piece):
                self._sample = self._choose_sample(piece)
                if self._sample == piece and self._sample_is_heard:
                    self._speech = await speak(self._options, keep_audio=True)
                    return
                await self._speak_ahead(self._sample, piece, speaker_tag)
            if self._needs_sample and self._sample:
                self._options, self._needs_sample = self._cloning(self._sample), False
        if piece == self._sample and self._sample_is_heard:
            for part, audio in self._speech:
                await buffer.put(part, audio)
        else:
            await speak(self._options)

    def _choose_sample(self, first: Piece) -> Piece:
        """The first piece that is long enough to clone. A heading is not."""
        rest = (piece for piece in self._call.pieces() if piece.start >= first.start)
        opening = islice((piece for piece in rest if is_speakable(piece.spoken)), 10)
        return max([first, *opening], key=lambda piece: sample_score(piece.spoken))

    async def _speak_ahead(self, sample: Piece, first: Piece, tag: str) -> None:
        """At normal speed: engines apply `speed` after the model, so clones would get it twice."""
        options = {name: value for name, value in self._options.items() if name != "speed"}
        call = self._call
        for piece in call.pieces():
            if first.start <= piece.start < sample.start:
                _, tag = in_turn(call.turn_tag, piece.spoken, tag)
        try:
            self._speech = await speak_piece(
                call, sample, options, PieceBuffer(streams=False), tag, keep_audio=True
            )
        except LLMBackendRequestError as error:
            error.span, error.audio = first.span, None
            raise
        if not self._sample_is_heard:
            call.counts["pieces"] -= len({part for part, _ in self._speech})

    def _cloning(self, sample: Piece) -> Options:
        if not self._speech:
            raise LLMBackendRequestError("The take that sets the voice failed.")
        take = join([audio for _, audio in self._speech])
        if (options := self._call.cloning(self._options, take, sample.spoken)) is None:
            self._call.warn_voice_may_change("made a first take that is too long to clone")
        return self._options if options is None else options
