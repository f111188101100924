"""One voice for a whole job, from a model that would invent another for each request."""

import asyncio
import warnings
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from voicehub import LLMBackendRequestError, TTSOutput, VoiceHubError, VoiceHubWarning
from voicehub.internal import sample_score
from voicehub_narrate.jobs.folder import JobFolder
from voicehub_narrate.jobs.voice import Piece, Speaker, Voice

#: How many pieces are tried as a voice's sample before the job starts on the others.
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
        """The options to speak `piece` with: its own, or ones that clone its voice's sample."""
        speaker = piece.speaker
        if not speaker.invents_voice:
            return speaker.options
        async with self._locks[speaker.key]:
            if speaker.key not in self._begun:
                self._begun.add(speaker.key)
                await self._find_sample(piece)
            if speaker.key not in self._held and not await self._audition(piece):
                if speaker.speed != 1:
                    raise LLMBackendRequestError("No sample of its voice has passed the check.")
                return speaker.options  # it has had its takes, and is doubtful
        options = self._clone(speaker)
        if options is None and len(self._candidates[speaker.key]) > 1 and not self._warned:
            self._warned = True
            speaker.plan(piece.text).warn_voice_may_change()
        return options or speaker.options

    def warn_if_sample(self, failed: Piece) -> None:
        """Warn if a take that failed its check is a voice's sample, from a run with no check.

        The sample is kept, since replacing it would change the voice.
        """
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
        """Use the stored sample, or try to make one of the first pieces that are long enough."""
        key = asking.speaker.key
        sample = self._folder.sample(key)
        if sample and not asking.speaker.is_missing_speech(*sample, speed=1):
            self._held.add(key)
            return
        if self._folder.sample_path(key).exists():
            message = (
                f"The stored sample of piece {asking.name}'s voice is damaged or silent, so new "
                "takes may sound unlike the stored ones. For one voice, use a new job folder."
            )
            warnings.warn(message, VoiceHubWarning, stacklevel=1)
        ranked = sorted(self._candidates[key], key=lambda p: -sample_score(p.text))
        for piece in ranked[:_AUDITIONS] if len(ranked) > 1 else ():
            with suppress(VoiceHubError):  # it is tried again in its own turn
                if await self._audition(piece):
                    return

    async def _audition(self, piece: Piece) -> bool:
        """Store a take of `piece` as its voice's sample, if the take passes the check."""
        speaker = piece.speaker
        if speaker.speed != 1:  # clones of a fast take would be sped up twice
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
