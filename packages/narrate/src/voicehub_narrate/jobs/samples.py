"""One voice for a whole job, from a model that would invent another for each request."""

import asyncio
import warnings
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

from voicehub import LLMBackendRequestError, TTSOutput, VoiceHubError, VoiceHubWarning
from voicehub.internal import SoundMeter, least_seconds, sample_score
from voicehub.plugin import Audio
from voicehub_narrate.jobs.folder import JobFolder
from voicehub_narrate.script.cast import Cast, for_takes
from voicehub_narrate.script.lines import Line, Part

#: How many lines are tried as a voice's sample before the job starts on the others.
AUDITIONS = 3
# At this speed, `_lacks_speech` asks only that a take has some sound.
_ANY_PACE = 1e6

#: Those that clone a sample; None for a voice's own.
Options = Mapping[str, Any] | None


def is_missing_speech(audio: Audio, text: str, part: Part) -> bool:
    """Whether a take is silent or too short, by its voice's `min_audio_seconds`."""
    if (least := part.min_audio_seconds) is None:
        return _lacks_speech(audio, text, part.speed)
    too_short = len(audio.samples) < least * audio.sample_rate
    return too_short or bool(least and _lacks_speech(audio, text, _ANY_PACE))


def _lacks_speech(audio: Audio, text: str, speed: float) -> bool:
    meter = SoundMeter(least_seconds(text, speed))
    meter.feed(audio)
    return meter.seconds < meter.enough


class VoiceSamples:
    """One take of each such voice is its sample, and the other lines clone it.

    The sample stays in the folder when its sentence is edited or redone, and so does the voice.
    """

    def __init__(
        self,
        lines: Sequence[Line],
        cast: Cast,
        folder: JobFolder,
        settle: Callable[[Line, Options], Awaitable[bool]],
    ) -> None:
        self._cast, self._folder, self._settle = cast, folder, settle
        self._candidates: defaultdict[str, list[Line]] = defaultdict(list)
        for line in lines:
            if line.voice.invents_voice:
                self._candidates[line.voice.key].append(line)
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._begun: set[str] = set()
        self._held: set[str] = set()
        self._clone = lru_cache(maxsize=16)(self._read_clone)
        self._warned = False

    async def options_for(self, line: Line) -> Options:
        """The options that clone the sample of the line's voice, if it needs and has one."""
        part = line.voice
        if not part.invents_voice:
            return None
        async with self._locks[part.key]:
            if part.key not in self._begun:
                self._begun.add(part.key)
                await self._find_sample(line)
            if part.key not in self._held and not await self._audition(line):
                if part.speed != 1:
                    raise LLMBackendRequestError("No sample of its voice has passed the check.")
                return None  # it has had its takes, and is doubtful
        options = self._clone(part)
        if options is None and len(self._candidates[part.key]) > 1 and not self._warned:
            self._warned = True
            self._cast.plan(line).warn_voice_may_change()
        return options

    def warn_if_sample(self, failed: Line, take: Audio) -> None:
        """Warn if a take that failed its check is a voice's sample, from a run with no check.

        The sample is kept, since replacing it would change the voice.
        """
        audio, text = self._folder.sample(failed.voice.key) or (None, None)
        if audio and text == failed.text and take.samples.tobytes() == audio.samples.tobytes():
            message = (
                f"Piece {failed.name} failed the check, and the others clone its voice. "
                "If they fail too, recast the voice with another seed."
            )
            warnings.warn(message, VoiceHubWarning, stacklevel=1)

    async def _find_sample(self, asking: Line) -> None:
        """Use the stored sample, or try to make one of the first lines that are long enough."""
        key = asking.voice.key
        sample = self._folder.sample(key)
        if sample and not is_missing_speech(*sample, replace(asking.voice, speed=1)):
            self._held.add(key)
            return
        if self._folder.sample_path(key).exists():
            message = (
                f"The stored sample of piece {asking.name}'s voice is damaged or silent, so new "
                "takes may sound unlike the stored ones. For one voice, use a new job folder."
            )
            warnings.warn(message, VoiceHubWarning, stacklevel=1)
        ranked = sorted(self._candidates[key], key=lambda p: -sample_score(p.text))
        for line in ranked[:AUDITIONS] if len(ranked) > 1 else ():
            with suppress(VoiceHubError):  # it is tried again in its own turn
                if await self._audition(line):
                    return

    async def _audition(self, line: Line) -> bool:
        """Store a take of `line` as its voice's sample, if the take passes the check."""
        part = line.voice
        if part.speed != 1:  # clones of a fast take would be sped up twice
            natural = self._cast[part].with_options({"speed": 1})
            line = replace(line, voice=self._cast.add(part.name, natural))
        if not await self._settle(line, None):
            return False
        audio = self._folder.audio(line.key)
        await asyncio.to_thread(self._folder.store_sample, part.key, audio, line.text)
        self._held.add(part.key)
        return True

    def _read_clone(self, part: Part) -> Options:
        if (sample := self._folder.sample(part.key)) is None:
            return None
        audio, text = sample
        plan = for_takes(self._cast[part]).plan(text)
        return plan.in_voice_of(TTSOutput(audio.samples, audio.sample_rate), text)
