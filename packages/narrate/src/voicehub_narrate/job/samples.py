"""One voice for a whole job, from a model that would invent another for each request."""

import asyncio
import warnings
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from voicehub import LLMBackendRequestError, TTSOutput, VoiceHubError, VoiceHubWarning
from voicehub_narrate.job.folder import JobFolder
from voicehub_narrate.job.voice import Piece, Speaker, Voice

#: The text of a take that is to be cloned: a few seconds' worth.
_ENOUGH_TO_CLONE = 40
_AUDITIONS = 3

Options = Mapping[str, Any]


class VoiceSamples:
    """One take of each such voice is its sample, and the other pieces clone it.

    The sample stays in the folder when its sentence is edited or redone, and so does the voice.
    """

    def __init__(
        self,
        pieces: Sequence[Piece],
        folder: JobFolder,
        settle: Callable[[Piece, Options], Awaitable[bool]],
    ) -> None:
        self._folder, self._settle = folder, settle
        self._candidates: defaultdict[str, list[Piece]] = defaultdict(list)
        for piece in pieces:
            if piece.speaker.invents_voice:
                self._candidates[piece.speaker.key].append(piece)
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._begun: set[str] = set()
        self._held: set[str] = set()
        self._clone = lru_cache(maxsize=16)(self._read_clone)
        self._warned = False

    async def options_for(self, piece: Piece) -> Options:
        speaker = piece.speaker
        if not speaker.invents_voice:
            return speaker.options
        async with self._locks[speaker.key]:
            if speaker.key not in self._begun:
                self._begun.add(speaker.key)
                await self._find_sample(piece)
            if speaker.key not in self._held and not await self._audition(piece):
                if speaker.has_own_speed:
                    raise LLMBackendRequestError("No sample of its voice has passed the check.")
                return speaker.options  # it has had its takes, and is doubtful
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

    def warn_if_sample(self, failed: Piece) -> None:
        """An unchecked run may have cloned this take. Another sample would be another voice."""
        audio, text = self._folder.sample(failed.speaker.key) or (None, None)
        if audio and text == failed.text:
            samples = self._folder.audio(failed.key).samples
            if samples.tobytes() == audio.samples.tobytes():
                message = (
                    f"Piece {failed.name} failed the check, and the others clone its voice. "
                    "If they fail too, recast the voice with another seed."
                )
                warnings.warn(message, VoiceHubWarning, stacklevel=1)

    async def _find_sample(self, asking: Piece) -> None:
        """An earlier run's, or a take of one of the first pieces that are long enough."""
        key = asking.speaker.key
        if self._folder.sample(key):
            self._held.add(key)
            return
        ranked = sorted(self._candidates[key], key=lambda p: -min(len(p.text), _ENOUGH_TO_CLONE))
        for piece in ranked[:_AUDITIONS] if len(ranked) > 1 else ():
            with suppress(VoiceHubError):  # it is tried again in its own turn
                if await self._audition(piece):
                    return

    async def _audition(self, piece: Piece) -> bool:
        """A take that fails its check is no sample: its clones would copy the fault."""
        speaker = piece.speaker
        if speaker.has_own_speed:  # clones of a fast take would be sped up twice
            natural = Voice(speaker.model, {**speaker.options, "speed": 1})
            piece = Speaker(natural, piece.text).piece(piece.text, piece.written)
        if not await self._settle(piece, piece.speaker.options):
            return False
        audio = self._folder.audio(piece.key)
        await asyncio.to_thread(self._folder.store_sample, speaker.key, audio, piece.text)
        self._held.add(speaker.key)
        return True

    def _read_clone(self, speaker: Speaker) -> Options | None:
        if (sample := self._folder.sample(speaker.key)) is None:
            return None
        audio, text = sample
        return speaker.plan(text).in_voice_of(TTSOutput(audio.samples, audio.sample_rate), text)
