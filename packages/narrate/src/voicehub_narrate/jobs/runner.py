"""Orders the takes that a job's folder lacks, several at a time, and stores them."""

import asyncio
import time
import warnings
from collections.abc import Callable, Collection, Coroutine, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from voicehub import (
    InvalidInputError,
    OptionalDependencyError,
    VoiceHubError,
    VoiceHubWarning,
)
from voicehub_narrate.jobs.folder import JobFolder, Notes
from voicehub_narrate.jobs.outages import OutageCount
from voicehub_narrate.jobs.outputs import Outputs
from voicehub_narrate.jobs.progress import Meter
from voicehub_narrate.jobs.report import write_report
from voicehub_narrate.jobs.samples import VoiceSamples, is_missing_speech
from voicehub_narrate.jobs.settings import DOUBTFUL, JobSettings
from voicehub_narrate.jobs.summary import Outcome, Summary, UnfinishedJobError
from voicehub_narrate.jobs.takes import (
    UNJUDGED,
    Judgement,
    Order,
    Recording,
    StopError,
    Studio,
    Timings,
    is_optional,
    make_take,
    timings_for,
)
from voicehub_narrate.script.cast import Cast
from voicehub_narrate.script.lines import Line

#: In folders of release 0.1.0, this is the checker of a bare --check. Its verdicts still stand.
_FORMER_AUTO = "WhisperChecker('openai/whisper-base', "


class Runner:
    """One run of a job. Use it while the folder is locked.

    `groups` maps each row's id to its lines, so that --redo and --accept can name a row.
    `timings` holds for each voice whose options do not say.
    """

    def __init__(
        self,
        lines: Sequence[Line],
        cast: Cast,
        folder: JobFolder,
        settings: JobSettings,
        groups: Mapping[str, Sequence[Line]] | None = None,
        timings: Timings = None,
    ) -> None:
        self._start = time.monotonic()
        self._script, self._lines = lines, {line.key: line for line in lines}
        self._folder, self._settings, self._groups = folder, settings, groups or {}
        self._cast, self._timings = cast, timings
        self._redo, self._accept = self._to_redo_and_accept(settings.redo, settings.accept)
        self._samples = VoiceSamples(list(self._lines.values()), cast, folder, self._settle)
        self._jobs = settings.jobs or min(line.voice.concurrency for line in lines)
        self._studio = Studio(settings.check, self._jobs)
        self._checks = settings.checks(cast)
        self._meter = Meter(len(self._lines), settings.on_progress)
        self._failures: dict[str, str] = {}
        self._spoken: set[str] = set()
        #: Whether each stored take can be used. A take is read once in a run to find out.
        self._usable: dict[str, bool] = {}
        self._takes, self._outages = 0, OutageCount()

    def _to_redo_and_accept(self, *lists: Collection[str]) -> tuple[set[str], set[str]]:
        """The keys to redo, and those to accept. A piece's name overrules the word doubtful."""
        redo, accept = (self._named(set(names) - {DOUBTFUL}) for names in lists)
        if redo & accept or all(DOUBTFUL in names for names in lists):
            raise InvalidInputError("A piece cannot be both redone and accepted.")
        return self._named(lists[0]) - accept, self._named(lists[1]) - redo

    def _named(self, names: Collection[str]) -> set[str]:
        known = {line.name: line.key for line in self._lines.values()} if names else {}
        keys: set[str] = set()
        for name in names:
            if name in self._groups:
                keys.update(line.key for line in self._groups[name])
            elif name in known:
                keys.add(known[name])
            elif name == DOUBTFUL:
                keys.update(filter(self._is_doubtful, self._lines))
            else:
                raise InvalidInputError(f"Nothing is named {name!r}. --dry-run lists the names.")
        return keys

    def _is_doubtful(self, key: str) -> bool:
        judgement = self._folder.judgement(key)
        return judgement is not None and not judgement.ok

    def _judgement(self, line: Line) -> Judgement | None:
        """A take's stored verdict, if its voice is checked and that verdict stands."""
        if (checker := self._studio.checker(line.voice)) is None:
            return None
        found, ours = self._folder.judgement(line.key), repr(checker)
        if is_optional(checker):  # it overrules no earlier run, checked or not
            if found:
                return found
            notes = self._folder.notes(line.key)
            return None if notes and notes.to_check else UNJUDGED
        names = (None, ours, ours.replace("AutoChecker(", _FORMER_AUTO))
        return found if found and found.checker in names else None

    def _is_settled(self, line: Line) -> bool:
        """Whether its stored take needs neither a new one nor a check."""
        if line.key in self._redo or not self._has_take(line):
            return False
        if self._studio.checker(line.voice) is None:
            return True
        judgement = self._judgement(line)
        return judgement is not None and judgement.is_final(self._settings.retakes)

    def _has_take(self, line: Line) -> bool:
        """Whether the folder holds an undamaged take with the line's speech."""
        if line.key not in self._usable:
            self._usable[line.key] = self._folder.is_intact(line.key) and self._has_speech(line)
        return self._usable[line.key]

    def _has_speech(self, line: Line) -> bool:
        notes = self._folder.notes(line.key)
        if notes and notes.min_audio_seconds == line.voice.min_audio_seconds:
            return True  # the core held it to this bound when it was made
        audio = self._folder.audio(line.key)
        return not is_missing_speech(audio, line.text, line.voice)

    def make(self, on_line: Callable[[Line], None] = lambda _: None) -> None:
        """Speak and check what the folder lacks. `on_line` is called as each line ends."""
        for key in self._accept:
            if self._has_take(self._lines[key]):
                self._folder.judge(key, Judgement(None, ok=True))
        wanted = []
        for key, line in self._lines.items():
            if self._is_settled(line):
                self._meter.skip(self._folder.seconds(key))
                on_line(line)
            else:
                wanted.append(line)
        self._meter.begin(sum(len(line.text) for line in wanted))
        if wanted:
            _run_loop(self._make_all(iter(wanted), on_line))
        unchecked = (k for k, line in self._lines.items() if not self._studio.checker(line.voice))
        if count := sum(map(self._is_doubtful, unchecked)):
            message = f"{count} piece(s) failed an earlier check, and are used unchecked."
            warnings.warn(message, VoiceHubWarning, stacklevel=3)

    def make_whole(
        self, outputs: Outputs, path: Path, title: str, places: Mapping[str, str] | None = None
    ) -> tuple[str | None, list[Outcome]]:
        """`make` and `report`, and raise unless all is good. A dub has its cues' `places`."""
        self.make()
        report = self.report(outputs, path, title, "Cue")
        outcomes = [
            replace(o, problem=f"{places[key]}: {o.problem}") if places and o.problem else o
            for key, o in self.outcomes().items()
        ]
        if any(outcome.status != "done" for outcome in outcomes):
            seconds = sum(self._folder.seconds(line.key) for line in self._script)
            raise UnfinishedJobError(self.summary(None, report, seconds, outcomes), "piece")
        return report, outcomes

    async def _make_all(self, lines: Iterator[Line], on_line: Callable[[Line], None]) -> None:
        async def work() -> None:
            for line in lines:
                await self._make(line)
                await asyncio.to_thread(on_line, line)
                self._meter.advance(len(line.text), self._folder.seconds(line.key))

        # A checker doubles the workers, so that the engine is busy while takes are checked.
        count = self._jobs * (2 if self._checks else 1)
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(count + 1))
        try:
            async with asyncio.TaskGroup() as workers:
                for _ in range(count):
                    workers.create_task(work())
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from errors.exceptions[0].__cause__

    async def _make(self, line: Line) -> None:
        if self._outages.gave_up:
            self._failures[line.key] = self._outages.gave_up
            return
        try:
            await self._settle(line, await self._samples.options_for(line))
        except StopError as stop:
            raise stop.args[0] from None
        except OptionalDependencyError:  # a missing package would fail every piece
            raise
        except VoiceHubError as error:
            self._failures[line.key] = str(error)
            self._outages.note(error)

    async def _settle(self, line: Line, options: Mapping[str, Any] | None) -> bool:
        """Store a take that passes the check; or the last one allowed, and return False."""
        stored = await asyncio.to_thread(self._stored, line) if self._has_take(line) else None
        redo, timings = line.key in self._redo, timings_for(line.voice, self._timings)
        self._redo.discard(line.key)
        order = Order(line, options, stored, redo, self._settings.retakes, timings)
        take = await make_take(order, self._cast[line.voice], self._studio)
        judgement = take.judgement
        if take.spoken:
            self._outages.note(None)
            self._takes += take.spoken
            self._spoken.add(line.key)
            to_check = self._studio.checker(line.voice) is not None
            notes = Notes(line.voice.min_audio_seconds, take.warnings, to_check)
            await asyncio.to_thread(self._folder.store, line.key, take.audio, notes, take.words)
            self._usable[line.key] = True
        if judgement and not (stored and judgement is stored.judgement):
            await asyncio.to_thread(self._folder.judge, line.key, judgement)
            if stored and not stored.judgement and not redo and (take.spoken or not judgement.ok):
                self._samples.warn_if_sample(line, stored.audio)  # it failed its first check
        if take.error:
            raise take.error
        return judgement is None or judgement.ok

    def _stored(self, line: Line) -> Recording:
        return Recording(self._folder.audio(line.key), self._judgement(line))

    def outcome(self, line: Line) -> Outcome:
        """How a line ended."""
        if problem := self._failures.get(line.key):
            return Outcome(line.name, line.text, "failed", problem=problem)
        seconds, notes = self._folder.seconds(line.key), self._folder.notes(line.key)
        warned = tuple(notes.warnings) if notes else ()
        done = Outcome(line.name, line.text, "done", seconds, warnings=warned)
        if (found := self._judgement(line)) and not found.ok:
            return replace(done, status="doubtful", problem=found.reason, heard=found.heard)
        return done

    def outcomes(self) -> dict[str, Outcome]:
        """How each line ended, by its key."""
        return {key: self.outcome(line) for key, line in self._lines.items()}

    def report(self, outputs: Outputs, path: Path, title: str, group: str = "Row") -> str | None:
        """Write the page of doubtful pieces, if there is a checker. `group` names their places."""
        if not self._checks:
            return None
        outcomes = self.outcomes()
        problems = {key: o for key, o in outcomes.items() if o.status != "done"}
        if not (problems or self._settings.check or path.exists()):
            return None  # nobody asked for a check, and there is nothing to see
        rows = {
            line.key: f"{group} {name}" for name, lines in self._groups.items() for line in lines
        }
        places = rows or self._places()
        entries = [(o, places[key], key) for key, o in problems.items()]
        done = (line for key, line in self._lines.items() if outcomes[key].status == "done")
        unheard = sum(not self._is_heard(line) for line in done)
        with outputs.writing(path) as file:
            write_report(file, title, len(self._lines), unheard, entries, self._folder)
        return str(path)

    def _places(self) -> dict[str, str]:
        """Where each piece of a book first stands."""
        places: dict[str, str] = {}
        chapter, number = "", 0
        for line in self._script:
            chapter, number = (line.chapter, 1) if line.chapter else (chapter, number + 1)
            places.setdefault(
                line.key, f"{chapter}, piece {number}" if chapter else f"Piece {number}"
            )
        return places

    def _is_heard(self, line: Line) -> bool:
        return (self._judgement(line) or UNJUDGED).checker != UNJUDGED.checker

    def summary(
        self, output: Path | None, report: str | None, seconds: float, outcomes: Collection[Outcome]
    ) -> Summary:
        """The run's result. `outcomes` are of all pieces of a book, or all rows of a table."""
        return Summary(
            output=str(output) if output else None,
            job_folder=str(self._folder.path),
            report=report,
            audio_seconds=seconds,
            wall_seconds=time.monotonic() - self._start,
            pieces=len(self._lines),
            takes=self._takes,
            reused=len(self._lines.keys() - self._spoken - self._failures.keys()),
            problems=tuple(outcome for outcome in outcomes if outcome.status != "done"),
            warnings=tuple(outcome for outcome in outcomes if outcome.warnings),
            checked=sum(map(self._is_heard, self._lines.values())),
        )


def _run_loop(work: Coroutine[Any, Any, None]) -> None:
    """Run `work` on a new thread: the caller's may have an event loop, as in a notebook."""
    stop: Future[None] = Future()

    async def until_stopped() -> None:
        task = asyncio.create_task(work)
        asyncio.wrap_future(stop).add_done_callback(lambda _: task.cancel())
        await task

    with ThreadPoolExecutor(1) as thread:
        try:
            thread.submit(asyncio.run, until_stopped()).result()
        except KeyboardInterrupt:
            stop.set_result(None)
            raise
