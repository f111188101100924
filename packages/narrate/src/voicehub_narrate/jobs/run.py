"""A run: makes whichever of a job's pieces the folder lacks, several at a time."""

import asyncio
import random
import time
import warnings
from collections.abc import Callable, Collection, Coroutine, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from voicehub import (
    InvalidInputError,
    LLMBackendRequestError,
    LLMBackendTimeoutError,
    OptionalDependencyError,
    VoiceHubError,
    VoiceHubWarning,
)
from voicehub.plugin import Audio, Checker, Verdict, get_checker
from voicehub_narrate.jobs.folder import JobFolder, Judgement, Notes
from voicehub_narrate.jobs.outages import OutageWaiter
from voicehub_narrate.jobs.outputs import Outputs
from voicehub_narrate.jobs.progress import Meter
from voicehub_narrate.jobs.report import write_report
from voicehub_narrate.jobs.samples import VoiceSamples
from voicehub_narrate.jobs.settings import DOUBTFUL, JobSettings
from voicehub_narrate.jobs.summary import Outcome, Summary
from voicehub_narrate.jobs.voice import Piece

#: After this many failures in a row that are no fault of the piece, the rest is not tried.
GIVE_UP_AFTER = 20
#: The statuses with which a checker refuses one take. Any other error stops the run.
_ABOUT_ONE_TAKE = (400, 413, 422)
#: In folders of release 0.1.0, this is the checker of a bare --check. Its verdicts still stand.
_FORMER_AUTO = "WhisperChecker('openai/whisper-base', "


class Run:
    """One run of a job. Use it while the folder is locked.

    `groups` maps each row's id to its pieces, so that --redo and --accept can name a row.
    """

    def __init__(
        self,
        pieces: Sequence[Piece],
        folder: JobFolder,
        settings: JobSettings,
        groups: Mapping[str, Sequence[Piece]] | None = None,
    ) -> None:
        self._start = time.monotonic()
        self._pieces = {piece.key: piece for piece in pieces}
        self._folder, self._settings, self._groups = folder, settings, groups or {}
        self._redo, self._accept = self._to_redo_and_accept(settings.redo, settings.accept)
        check = settings.check
        self._checker = get_checker(check) if isinstance(check, str) else check
        self._samples = VoiceSamples(list(self._pieces.values()), folder, self._settle)
        self._jobs = settings.jobs or min(piece.speaker.concurrency for piece in pieces)
        self._engine = asyncio.Semaphore(self._jobs)
        # Checks wait here, where an interrupt can cancel them, and not in their threads.
        self._checks = asyncio.Semaphore(getattr(self._checker, "concurrency", None) or self._jobs)
        self._meter = Meter(len(self._pieces), settings.on_progress)
        self._waiter = OutageWaiter()
        self._failures: dict[str, str] = {}
        self._spoken: set[str] = set()
        #: Whether each stored take can be used. A take is read once in a run to find out.
        self._usable: dict[str, bool] = {}
        self._takes = self._outages = 0
        self._gave_up = ""

    def _to_redo_and_accept(self, *lists: Collection[str]) -> tuple[set[str], set[str]]:
        """The keys to redo, and those to accept. A piece's name overrules the word doubtful."""
        redo, accept = (self._named(set(names) - {DOUBTFUL}) for names in lists)
        if redo & accept or all(DOUBTFUL in names for names in lists):
            raise InvalidInputError("A piece cannot be both redone and accepted.")
        return self._named(lists[0]) - accept, self._named(lists[1]) - redo

    def _named(self, names: Collection[str]) -> set[str]:
        known = {piece.name: piece.key for piece in self._pieces.values()} if names else {}
        keys: set[str] = set()
        for name in names:
            if name in self._groups:
                keys.update(piece.key for piece in self._groups[name])
            elif name in known:
                keys.add(known[name])
            elif name == DOUBTFUL:
                keys.update(filter(self._is_doubtful, self._pieces))
            else:
                raise InvalidInputError(f"Nothing is named {name!r}. --dry-run lists the names.")
        return keys

    def _is_doubtful(self, key: str) -> bool:
        judgement = self._folder.judgement(key)
        return judgement is not None and not judgement.ok

    def _judgement(self, key: str) -> Judgement | None:
        """A take's stored verdict, unless another checker gave it."""
        found = self._folder.judgement(key)
        ours = repr(self._checker)
        names = (None, ours, ours.replace("AutoChecker(", _FORMER_AUTO))
        return found if found and found.checker in names else None

    def _is_final(self, judgement: Judgement | None) -> bool:
        return judgement is not None and (judgement.ok or judgement.takes > self._settings.retakes)

    def _has_take(self, piece: Piece) -> bool:
        """Whether the folder holds an undamaged take with the piece's speech."""
        if piece.key not in self._usable:
            self._usable[piece.key] = self._folder.is_intact(piece.key) and self._has_speech(piece)
        return self._usable[piece.key]

    def _has_speech(self, piece: Piece) -> bool:
        speaker, notes = piece.speaker, self._folder.notes(piece.key)
        if notes and notes.min_audio_seconds == speaker.min_audio_seconds:
            return True  # the core held it to this bound when it was made
        audio = self._folder.audio(piece.key)
        return not speaker.is_missing_speech(audio, piece.text, speaker.speed)

    def make(self, on_piece: Callable[[Piece], None] = lambda _: None) -> None:
        """Speak and check what the folder lacks. `on_piece` is called as each piece ends."""
        for key in self._accept:
            if self._has_take(self._pieces[key]):
                self._folder.judge(key, Judgement(None, ok=True))
        wanted = []
        for key, piece in self._pieces.items():
            stored = key not in self._redo and self._has_take(piece)
            if stored and (self._checker is None or self._is_final(self._judgement(key))):
                self._meter.skip(self._folder.seconds(key))
                on_piece(piece)
            else:
                wanted.append(piece)
        self._meter.begin(sum(len(piece.text) for piece in wanted))
        if wanted:
            _run_loop(self._make_all(iter(wanted), on_piece))
        if self._checker is None and (count := sum(map(self._is_doubtful, self._pieces))):
            message = f"{count} piece(s) failed an earlier check, and are used unchecked."
            warnings.warn(message, VoiceHubWarning, stacklevel=3)

    async def _make_all(self, pieces: Iterator[Piece], on_piece: Callable[[Piece], None]) -> None:
        async def work() -> None:
            for piece in pieces:
                await self._make(piece)
                await asyncio.to_thread(on_piece, piece)
                self._meter.advance(len(piece.text), self._folder.seconds(piece.key))

        # A checker doubles the workers, so that the engine is busy while takes are checked.
        count = self._jobs * (2 if self._checker else 1)
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(count + 1))
        try:
            async with asyncio.TaskGroup() as workers:
                for _ in range(count):
                    workers.create_task(work())
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from errors.exceptions[0].__cause__

    async def _make(self, piece: Piece) -> None:
        if self._gave_up:
            self._failures[piece.key] = self._gave_up
            return
        try:
            await self._settle(piece, await self._samples.options_for(piece))
        except _StopError as stop:  # running the job again would not help
            raise stop.error from None
        except OptionalDependencyError:  # a missing package would fail every piece
            raise
        except VoiceHubError as error:
            self._failures[piece.key] = str(error)
            self._outages = self._outages + 1 if _is_outage(error) else 0
            if self._outages >= GIVE_UP_AFTER:
                self._gave_up = f"Not tried, after {GIVE_UP_AFTER} failures in a row: {error}"

    async def _settle(self, piece: Piece, options: Mapping[str, Any]) -> bool:
        """Store a take that passes the check; or the last one allowed, and return False."""
        key, folder = piece.key, self._folder
        if key in self._redo:
            self._redo.remove(key)
            await self._speak_anew(piece, options)
        elif not self._has_take(piece):
            await self._speak(piece, options, 0)
        if self._checker is None:
            return True
        judgement = self._judgement(key)
        while judgement is None or not self._is_final(judgement):
            takes = judgement.takes if judgement else 0
            if takes:
                await self._speak(piece, options, takes)
            async with self._checks:
                verdict = await asyncio.to_thread(self._check, self._checker, piece)
            if not verdict.ok:
                self._samples.warn_if_sample(piece)
            wrong = [(*word.span, word.start, word.end) for word in verdict.wrong]
            judgement = Judgement(
                repr(self._checker), verdict.ok, verdict.heard, verdict.reason, takes + 1, wrong
            )
            await asyncio.to_thread(folder.judge, key, judgement)
        return judgement.ok

    async def _speak_anew(self, piece: Piece, options: Mapping[str, Any]) -> None:
        """A take that differs from the stored one: by its seed, or else by a little of its pace."""
        speaker, folder = piece.speaker, self._folder
        old = folder.audio(piece.key).samples.tobytes() if self._has_take(piece) else None
        if not speaker.takes_seed and (pace := speaker.other_pace()):
            options = {**options, "speed": pace}
        await self._speak(piece, options, random.getrandbits(30) + 1)
        if folder.audio(piece.key).samples.tobytes() == old and not speaker.takes_seed:
            problem = f"The model says {piece.name} in the same way every time."
            remedy = "Change its punctuation, respell a word in a lexicon, or use another voice."
            raise _StopError(InvalidInputError(f"{problem} {remedy}"))

    async def _speak(self, piece: Piece, options: Mapping[str, Any], attempt: int) -> None:
        speaker = piece.speaker
        if attempt and speaker.takes_seed:  # the same seed would give the same take
            seed = random.getrandbits(31) if speaker.seed is None else speaker.seed + attempt
            options = {**options, "seed": seed % 2**63}
        async with self._engine:
            output = await self._waiter.generate(speaker, piece.text, options)
        self._outages = 0
        self._takes += 1
        self._spoken.add(piece.key)
        audio = Audio(output.audio, output.sample_rate)
        notes = Notes(speaker.min_audio_seconds, output.metadata["warnings"])
        await asyncio.to_thread(self._folder.store, piece.key, audio, notes, output.words)
        self._usable[piece.key] = True

    def _check(self, checker: Checker, piece: Piece) -> Verdict:
        audio, language = self._folder.audio(piece.key), piece.speaker.language
        try:
            verdict = checker.check(audio, piece.text, language)
            if not verdict.ok and piece.written != piece.text:
                # A respelt word that is said well may be heard in its usual spelling.
                second = checker.check(audio, piece.written, language)
                return second if second.ok else verdict
        except VoiceHubError as error:
            if getattr(error, "status_code", None) in _ABOUT_ONE_TAKE:
                raise
            raise _StopError(error) from None
        return verdict

    def outcome(self, piece: Piece) -> Outcome:
        """How a piece ended."""
        if problem := self._failures.get(piece.key):
            return Outcome(piece.name, piece.text, "failed", problem=problem)
        seconds, notes = self._folder.seconds(piece.key), self._folder.notes(piece.key)
        warned = tuple(notes.warnings) if notes else ()
        done = Outcome(piece.name, piece.text, "done", seconds, warnings=warned)
        if self._checker and (found := self._judgement(piece.key)) and not found.ok:
            return replace(done, status="doubtful", problem=found.reason, heard=found.heard)
        return done

    def outcomes(self) -> dict[str, Outcome]:
        """How each piece ended, by its key."""
        return {key: self.outcome(piece) for key, piece in self._pieces.items()}

    def report(self, outputs: Outputs, path: Path, title: str) -> str | None:
        """Write the page of doubtful pieces, if there is a checker."""
        if self._checker is None:
            return None
        ids = {piece.key: name for name, pieces in self._groups.items() for piece in pieces}
        entries = [
            (o, ids.get(key), key) for key, o in self.outcomes().items() if o.status != "done"
        ]
        with outputs.writing(path) as file:
            write_report(file, title, len(self._pieces), entries, self._folder)
        return str(path)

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
            pieces=len(self._pieces),
            takes=self._takes,
            reused=len(self._pieces.keys() - self._spoken - self._failures.keys()),
            problems=tuple(outcome for outcome in outcomes if outcome.status != "done"),
            warnings=tuple(outcome for outcome in outcomes if outcome.warnings),
        )


class _StopError(Exception):
    def __init__(self, error: VoiceHubError) -> None:
        self.error = error


def _is_outage(error: VoiceHubError) -> bool:
    return isinstance(error, LLMBackendTimeoutError) or (
        isinstance(error, LLMBackendRequestError)
        and (error.retry_after is not None or error.status_code in (401, 403, 404))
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
