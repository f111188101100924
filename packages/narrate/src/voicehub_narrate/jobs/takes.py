"""Makes one take from plain data and a voice. Nothing here reads or writes a job's folder."""

import asyncio
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from voicehub import InvalidInputError, OptionalDependencyError, TTSOutput, VoiceHubError, Word
from voicehub.internal import UNHEARD, adapter_of, as_checker, merge, other_pace, text_for
from voicehub.plugin import Audio, Checker, pcm16
from voicehub_narrate.jobs.outages import OutageWaiter
from voicehub_narrate.script.cast import for_takes
from voicehub_narrate.script.lines import Line, Part
from voicehub_narrate.script.written import written
from voicehub_voices import Voice

#: Whether a take must have its words' timings, or has them if something can give them.
Timings = Literal["needed", "wanted"] | None

#: The statuses with which a checker refuses one take. Any other error stops the run.
_ABOUT_ONE_TAKE = (400, 413, 422)
_TO_CHANGE_IT = "Change its punctuation, respell a word in a lexicon, or use another voice."


class StopError(Exception):
    """Holds an error that running the job again would not get past."""


@dataclass(frozen=True)
class Judgement:
    """A checker's verdict on a take."""

    #: The checker's `repr`, or None if the user accepted the take.
    checker: str | None
    ok: bool
    heard: str = ""
    reason: str = ""
    #: How many takes were judged, up to this one.
    takes: int = 1
    #: Each fault that the checker located: its span in the text, then its seconds in the take.
    wrong: Sequence[tuple[int, int, float, float]] = ()

    def is_final(self, retakes: int) -> bool:
        """Whether the take stands, because it passed or no retake is left."""
        return self.ok or self.takes > retakes


#: For a take that the default check lets by unheard.
UNJUDGED = Judgement("", ok=True)


def timings_for(part: Part, usual: Timings = None) -> Timings:
    """What a voice's takes are asked for. `usual` holds if its options do not say."""
    if part.word_timings is not None:
        return "needed" if part.word_timings else None
    return usual or ("wanted" if part.times_words else None)


def is_optional(checker: Checker) -> bool:
    """Whether it is the default checker, which nobody asked for."""
    return getattr(checker, "optional", False)


@dataclass(frozen=True)
class Recording:
    """A take, with what is known of it."""

    audio: Audio
    judgement: Judgement | None = None
    warnings: Sequence[str] = ()
    #: With spans in the line's `text`.
    words: Sequence[Word] = ()
    #: How many takes were spoken to get it. None were for one that was only checked.
    spoken: int = 0
    #: What cut its check or its retakes short. The take is still worth storing.
    error: Exception | None = None
    #: Whether it is the fake engine's, which only a checker that was asked for listens to.
    test_sound: bool = False


@dataclass(frozen=True)
class Order:
    """What is asked for one line."""

    line: Line
    #: In place of the voice's own options, those that clone its sample.
    options: Mapping[str, Any] | None = None
    #: The line's take from an earlier run.
    stored: Recording | None = None
    #: Whether to replace that take with one that sounds different.
    redo: bool = False
    retakes: int = 0
    timings: Timings = None


class Studio:
    """What the takes of one process share: the checkers, and turns at them and at the engine."""

    def __init__(self, check: Checker | str | bool | None = None, jobs: int = 1) -> None:
        self._by_default, self._asked = check is None, as_checker(check)
        self._engine, self._waiter = asyncio.Semaphore(jobs), OutageWaiter()
        # Checks wait here, where an interrupt can cancel them, and not in their threads.
        self._checks: dict[str, asyncio.Semaphore] = {}
        self._jobs = jobs
        #: The keys of the voices whose words nothing can time.
        self._untimed: set[str] = set()

    def checker(self, part: Part) -> Checker | None:
        """What checks this voice's takes, if anything."""
        return part.checker if self._by_default else self._asked

    async def speak(self, line: Line, voice: Voice, timings: Timings) -> TTSOutput:
        """One call to the model."""
        async with self._engine:
            if timings == "needed" or (timings and line.voice.key not in self._untimed):
                try:
                    return await self._waiter.generate(
                        line, voice.with_options({"word_timings": True})
                    )
                except OptionalDependencyError:
                    if timings == "needed":
                        raise
                    self._untimed.add(line.voice.key)
            return await self._waiter.generate(line, voice)

    async def judge(self, line: Line, voice: Voice, take: Recording, takes: int) -> Judgement:
        """The verdict on the line's take of this number."""
        checker = self.checker(line.voice)
        assert checker is not None
        if take.test_sound and is_optional(checker):
            return UNJUDGED
        text = text_for(checker, adapter_of(voice.model), line.text)
        turns = asyncio.Semaphore(getattr(checker, "concurrency", None) or self._jobs)
        async with self._checks.setdefault(repr(checker), turns):
            return await asyncio.to_thread(_judge, checker, line, text, take.audio, takes)


async def make_take(order: Order, voice: Voice, studio: Studio) -> Recording:
    """A take of the line that passes the studio's check, or else the last one allowed."""
    voice = for_takes(voice) if order.options is None else Voice(voice.model, order.options)
    if order.redo:
        take = await _redone(order, voice, studio)
    else:
        take = order.stored or await _spoken(order, voice, studio, 0)
    checker = studio.checker(order.line.voice)
    retakes = 0 if _is_greedy(voice) and not _speeds(voice) else order.retakes
    try:
        while checker and not (take.judgement and take.judgement.is_final(retakes)):
            if judged := take.judgement.takes if take.judgement else 0:
                take = replace(await _spoken(order, voice, studio, judged), spoken=take.spoken + 1)
            take = replace(take, judgement=await studio.judge(order.line, voice, take, judged + 1))
    except Exception as error:
        return replace(take, error=error)
    return take


async def _spoken(order: Order, voice: Voice, studio: Studio, attempt: int) -> Recording:
    """Each attempt after the first differs: by its seed, or else by a little of its pace."""
    part, speeds = order.line.voice, _speeds(voice)
    if attempt and speeds and (_is_greedy(voice) or not part.takes_seed):
        voice = voice.with_options({"speed": other_pace(part.speed, speeds)})
    elif attempt and part.takes_seed:
        seed = random.getrandbits(31) if part.seed is None else part.seed + attempt
        voice = voice.with_options({"seed": seed % 2**63})
    output = await studio.speak(order.line, voice, order.timings)
    audio = Audio(output.audio, output.sample_rate)
    warnings, test_sound = output.metadata["warnings"], "test_sound" in output.metadata
    return Recording(audio, None, warnings, output.words, spoken=1, test_sound=test_sound)


def _speeds(voice: Voice) -> Mapping[str, Any] | None:
    """The schema of the model's own `speed`, if it has one."""
    speeds: Mapping[str, Any] | None = voice.model.support.schema["properties"].get("speed")
    return speeds


def _is_greedy(voice: Voice) -> bool:
    """Whether it always picks the likeliest sound, so that no seed changes a take."""
    return merge([voice.model.options, voice.options]).get("temperature") == 0


async def _redone(order: Order, voice: Voice, studio: Studio) -> Recording:
    """A take that differs from the stored one."""
    line = order.line
    take = await _spoken(order, voice, studio, random.getrandbits(30) + 1)
    if not order.stored or pcm16(take.audio.samples) != pcm16(order.stored.audio.samples):
        return take
    if _is_greedy(voice) or not line.voice.takes_seed:
        problem = f"The model says {line.name} in the same way every time."
        raise StopError(InvalidInputError(f"{problem} {_TO_CHANGE_IT}"))
    # Only a warning, since yet another seed may differ.
    same = f"It was redone with another seed, and came out the same. {_TO_CHANGE_IT}"
    return replace(take, warnings=[*take.warnings, same])


def _judge(checker: Checker, line: Line, text: str, audio: Audio, takes: int) -> Judgement:
    try:
        verdict = checker.check(audio, text, line.voice.language)
        if not verdict.ok and (usual := written(line)) != text:
            # A respelt word that is said well may be heard in its usual spelling.
            second = checker.check(audio, usual, line.voice.language)
            verdict = second if second.ok else verdict
    except VoiceHubError as error:
        if getattr(error, "status_code", None) in _ABOUT_ONE_TAKE:
            raise
        raise StopError(error) from None
    if verdict is UNHEARD:
        return UNJUDGED
    wrong = [(*word.span, word.start, word.end) for word in verdict.wrong]
    return Judgement(repr(checker), verdict.ok, verdict.heard, verdict.reason, takes, wrong)
