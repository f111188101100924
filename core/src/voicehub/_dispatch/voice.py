"""One voice for a long text, from a model that would invent another for each request."""

from __future__ import annotations

import asyncio
from collections import Counter
from contextlib import suppress
from copy import copy

from voicehub._adapter import Options
from voicehub._audio.pcm import join
from voicehub._dispatch.call import Call
from voicehub._dispatch.reel import Reel
from voicehub._text.measure import is_speakable, weight
from voicehub._text.pieces import Piece, split
from voicehub.errors import LLMBackendCompatibilityError, LLMBackendRequestError

#: The text of a take that is to be cloned: a few seconds' worth.
ENOUGH_TO_CLONE = 40


class VoiceKeeper:
    """One piece is spoken first, as the sample, and all of the others clone that take."""

    def __init__(self, call: Call, options: Options, tally: Counter[str]) -> None:
        self._call, self._tally, self._adapter = call, tally, call.session.adapter
        self._options = options
        self._settled = not self._adapter.invents_voice(options)
        self._sample: tuple[Piece, Reel, asyncio.Task[None] | None] | None = None
        #: The sample, if it was made ahead of its turn and can be played when that comes.
        self.ready: dict[Piece, Reel] = {}

    async def options_for(self, piece: Piece) -> Options:
        """Call this for each of several pieces, in order."""
        if self._settled:
            return self._options
        if self._sample is None and self._adapter.holds_voice:
            await self._audition(piece)
        if self._sample:
            self._settled = True
            await self._clone(*self._sample)
        return self._options

    def watch(self, piece: Piece, reel: Reel, recording: asyncio.Task[None]) -> None:
        """Usually the first piece is the sample, and plays while it is being made."""
        if not self._settled and self._sample is None:
            reel.kept = [] if self._adapter.holds_voice else None
            self._sample = piece, reel, recording

    async def _audition(self, first: Piece) -> None:
        """Make the sample apart if the first piece is a mere heading, or has a changed speed.

        The engine applies `speed` after the model, so clones of such a take would get it twice.
        """
        text, sample = self._call.text, first
        if isinstance(text, str) and weight(first.text.strip()) < ENOUGH_TO_CLONE:
            opening = split(text[:8000], self._call.piece_chars)[:10]
            spoken = (piece for piece in opening if is_speakable(piece.text))
            sample = max(spoken, key=lambda p: min(weight(p.text), ENOUGH_TO_CLONE), default=first)
        natural = self._options.get("speed", 1) == 1
        if natural and sample == first:
            return
        unheard = copy(self._call)
        unheard.stream = False
        reel = Reel(unheard, self._tally if natural else Counter())
        reel.kept = []
        options = {name: value for name, value in self._options.items() if name != "speed"}
        await reel.record(sample, options, "", part=True)
        if reel.error:
            if isinstance(reel.error, LLMBackendRequestError):
                reel.error.span, reel.error.audio = first.span, None
            raise reel.error
        self._sample, self.ready = (sample, reel, None), {sample: reel} if natural else {}

    async def _clone(self, piece: Piece, reel: Reel, recording: asyncio.Task[None] | None) -> None:
        adapter, reason = self._adapter, "cannot clone its own voice"
        if adapter.holds_voice:
            if recording:
                await asyncio.wait([recording])
            if reel.error:
                return
            reason = "made a first take that is too long to clone"
            with suppress(LLMBackendCompatibilityError):
                if reel.kept:
                    clip = self._call.session.clips.from_take(join(reel.kept))
                    self._options = adapter.hold_voice(
                        self._options, clip, self._call.spoken(piece.text)
                    )
                    return
        adapter.warn(
            f"{reason}, so the voice may change between pieces. For one steady voice, save a "
            "short take and use it as reference_audio with a model that clones."
        )
