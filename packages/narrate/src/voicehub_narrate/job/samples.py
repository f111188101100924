"""One voice for a whole job, from a model that would invent another for each request."""

import asyncio
import warnings
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from voicehub import TTSOutput, VoiceHubWarning
from voicehub_narrate.job.folder import JobFolder
from voicehub_narrate.job.voice import Piece, Speaker, Voice

#: The text of a take that is to be cloned: a few seconds' worth.
_ENOUGH_TO_CLONE = 40

Options = Mapping[str, Any]


class VoiceSamples:
    """One take of each such voice is its sample, and the other pieces clone it.

    The sample stays in the folder when its sentence is edited or redone, and so does the voice.
    """

    def __init__(
        self,
        pieces: Sequence[Piece],
        folder: JobFolder,
        settle: Callable[[Piece, Options], Awaitable[None]],
    ) -> None:
        self._folder, self._settle = folder, settle
        self._candidates: defaultdict[str, list[Piece]] = defaultdict(list)
        for piece in pieces:
            if piece.speaker.invents_voice:
                self._candidates[piece.speaker.key].append(piece)
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._attempts: Counter[str] = Counter()
        self._clone = lru_cache(maxsize=16)(self._read_clone)
        self._warned = False

    async def options_for(self, piece: Piece) -> Options:
        speaker = piece.speaker
        if not speaker.invents_voice:
            return speaker.options
        async with self._locks[speaker.key]:
            if self._folder.sample(speaker.key) is None:
                await self._audition(speaker)
        options = self._clone(speaker)
        if options is None and len(self._candidates[speaker.key]) > 1 and not self._warned:
            self._warned = True
            warnings.warn(
                f"{speaker.model.support.label} cannot clone its own voice here, so the voice may "
                "change between pieces. For one steady voice, save a short take and use it as "
                "reference_audio with a model that clones.",
                VoiceHubWarning,
                stacklevel=1,
            )
        return options or speaker.options

    async def _audition(self, speaker: Speaker) -> None:
        """The first piece that is long enough; after a failure, the next."""
        ranked = sorted(
            self._candidates[speaker.key], key=lambda piece: -min(len(piece.text), _ENOUGH_TO_CLONE)
        )
        piece = ranked[self._attempts[speaker.key] % len(ranked)]
        self._attempts[speaker.key] += 1
        if speaker.has_own_speed:  # clones of a fast take would be sped up twice
            natural = Voice(speaker.model, {**speaker.options, "speed": 1})
            piece = Speaker(natural, piece.text).piece(piece.text, piece.written)
        await self._settle(piece, piece.speaker.options)
        audio = self._folder.audio(piece.key)
        await asyncio.to_thread(self._folder.store_sample, speaker.key, audio, piece.text)

    def _read_clone(self, speaker: Speaker) -> Options | None:
        if (sample := self._folder.sample(speaker.key)) is None:
            return None
        audio, text = sample
        return speaker.plan(text).in_voice_of(TTSOutput(audio.samples, audio.sample_rate), text)
