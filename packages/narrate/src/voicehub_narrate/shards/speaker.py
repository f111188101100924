"""Speaks rows in memory, with the take function of every job."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from voicehub import (
    InvalidInputError,
    LLMBackendRequestError,
    OptionalDependencyError,
    TTSOutput,
    VoiceHubError,
    Word,
)
from voicehub.internal import sample_score
from voicehub.plugin import Audio
from voicehub_narrate.jobs.folder import JobFolder
from voicehub_narrate.jobs.outages import OutageCount
from voicehub_narrate.jobs.samples import Options
from voicehub_narrate.jobs.settings import CheckerChoice
from voicehub_narrate.jobs.takes import (
    UNJUDGED,
    Order,
    Recording,
    StopError,
    Studio,
    make_take,
    timings_for,
)
from voicehub_narrate.publishing.captions import caption
from voicehub_narrate.publishing.mix import Mix
from voicehub_narrate.script.cast import Cast, NamedVoices, for_takes
from voicehub_narrate.script.lines import Line, Part
from voicehub_narrate.shards.layouts.layout import Spoken
from voicehub_narrate.shards.recipe import Recipe
from voicehub_narrate.tables.clips import Row
from voicehub_narrate.tables.scripts import RowScripts
from voicehub_text.internal import Lexicon
from voicehub_voices import Voice, VoiceLibrary

#: The take that the lines of an invented voice clone, and its text.
Sample = tuple[Audio, str]
#: Rows begun for each take in flight, so that one slow row does not leave the model idle.
_AHEAD = 8


@dataclass(frozen=True)
class Failure:
    """A row that is not done, as the manifest of a folder of clips has it."""

    id: str
    line: int
    text: str
    status: str
    problem: str
    heard: str | None = None


class Speaker:
    """Holds the models, whose weights load once. It is for one thread at a time."""

    def __init__(self, recipe: Recipe) -> None:
        self._recipe, self._lexicon = recipe, Lexicon(recipe.lexicon)
        self._library = VoiceLibrary(folder=recipe.voices_dir, choice=recipe.choice)
        self._voice = self._library.voice(recipe.voice).with_options(recipe.options)
        self._jobs = recipe.jobs or self._voice.plan().concurrency
        check = recipe.check.load() if isinstance(recipe.check, CheckerChoice) else recipe.check
        self._studio = Studio(check, self._jobs)
        self.outages = OutageCount()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def scripts(self) -> RowScripts:
        """For a few rows, so that their voices are not held for ever."""
        voices = NamedVoices(self._library, self._voice, self._recipe.options)
        return RowScripts(self._voice, voices, self._lexicon, self._recipe.folder)

    def speak(
        self, rows: Iterable[Row], cast: Cast, sample: Callable[[Part], Sample | None]
    ) -> Generator[Spoken | Failure]:
        """How each row ends, in order. `sample` gives that of an invented voice."""

        @lru_cache(maxsize=16)
        def cloning(part: Part) -> Options:
            if not (part.invents_voice and (found := sample(part))):
                return None
            (audio, text), plan = found, for_takes(cast[part]).plan(found[1])
            options = plan.in_voice_of(TTSOutput(audio.samples, audio.sample_rate), text)
            if options is None:
                plan.warn_voice_may_change()
            return options

        begun: deque[tuple[Row, list[Future[Recording]]]] = deque()
        try:
            for row in rows:
                options = cloning(row.script.lines[0].voice)
                begun.append((row, [self._begin(x, row.voice, options) for x in row.script.lines]))
                while begun and (len(begun) > _AHEAD * self._jobs or self.outages.gave_up):
                    yield self._end(*begun[0])
                    begun.popleft()
            while begun:
                yield self._end(*begun[0])
                begun.popleft()
        finally:
            for _, takes in begun:
                for take in takes:
                    take.cancel()

    def audition(self, rows: Sequence[Row], cast: Cast) -> Sample:
        """A sample of the invented voice of these rows."""
        for row in rows:
            line = max(row.script.lines, key=lambda line: sample_score(line.text))
            if line.voice.speed != 1:  # clones of a fast take would be sped up twice
                line = replace(line, voice=cast.add(None, row.voice.with_options({"speed": 1})))
            ended = self._take(self._begin(line, cast[line.voice], None))
            if not isinstance(ended, str) and (ended.judgement or UNJUDGED).ok:
                return ended.audio, line.text
        problem = ended if isinstance(ended, str) else (ended.judgement or UNJUDGED).reason
        raise LLMBackendRequestError(f"The voice of line {row.line} has no good sample: {problem}")

    def _begin(self, line: Line, voice: Voice, options: Options) -> Future[Recording]:
        order = Order(line, options, retakes=self._recipe.retakes, timings=timings_for(line.voice))
        return asyncio.run_coroutine_threadsafe(self._make(order, voice), self._loop)

    async def _make(self, order: Order, voice: Voice) -> Recording:
        if self.outages.gave_up:
            raise LLMBackendRequestError(self.outages.gave_up)
        try:
            take = await make_take(order, voice, self._studio)
            if take.error:
                raise take.error
        except VoiceHubError as error:
            self.outages.note(error)
            raise
        self.outages.note(None)
        return take

    def _take(self, begun: Future[Recording]) -> Recording | str:
        """The take, or why there is none."""
        try:
            return begun.result()
        except StopError as stop:
            raise stop.args[0] from None
        except OptionalDependencyError:  # a missing package would fail every row
            raise
        except VoiceHubError as error:
            return str(error)

    def _end(self, row: Row, begun: list[Future[Recording]]) -> Spoken | Failure:
        ended = list(map(self._take, begun))
        takes = [take for take in ended if not isinstance(take, str)]
        for problem in ended:
            if isinstance(problem, str):
                return Failure(row.id, row.line, row.text, "failed", problem)
        for verdict in (take.judgement for take in takes):
            if verdict and not verdict.ok:
                reason, heard = verdict.reason, verdict.heard
                return Failure(row.id, row.line, row.text, "doubtful", reason, heard)
        try:
            return self._joined(row, takes)
        except InvalidInputError as error:
            return Failure(row.id, row.line, row.text, "failed", str(error))

    def _joined(self, row: Row, takes: list[Recording]) -> Spoken:
        lines, conversion = row.script.lines, self._recipe.conversion
        held = _HeldTakes({line.key: take for line, take in zip(lines, takes, strict=True)})
        mix = Mix(held, lines, lead=row.script.lead)
        audio = conversion.apply(Audio(np.concatenate(list(mix.blocks())), mix.rate))
        words: list[dict[str, Any]] = [
            {"text": word.text, "start": round(word.start, 3), "end": round(word.end, 3)}
            for index in range(len(lines) if all(take.words for take in takes) else 0)
            for word in caption(mix, index, by_word=False).words
        ]
        return Spoken(
            id=row.id,
            text=row.text,
            spoken=row.spoken,
            audio=conversion.encode(audio),
            sample_rate=audio.sample_rate,
            seconds=mix.length / mix.rate,
            checked=all((take.judgement or UNJUDGED) is not UNJUDGED for take in takes),
            warnings=list(dict.fromkeys(text for take in takes for text in take.warnings)),
            words=words,
        )

    def close(self) -> None:
        async def wind_up() -> None:
            others = asyncio.all_tasks() - {asyncio.current_task()}
            await asyncio.gather(*others, return_exceptions=True)
            await self._loop.shutdown_asyncgens()

        asyncio.run_coroutine_threadsafe(wind_up(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self._library.close()


class _HeldTakes(JobFolder):
    """One row's takes, which the mix reads as it does a folder's."""

    def __init__(self, takes: Mapping[str, Recording]) -> None:
        self._takes = takes

    def audio(self, key: str) -> Audio:
        return self._takes[key].audio

    def length(self, key: str) -> tuple[int, int]:
        audio = self.audio(key)
        return len(audio.samples), audio.sample_rate

    def words(self, key: str) -> list[Word]:
        return list(self._takes[key].words)
