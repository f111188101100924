"""A take: one request for one piece of text, and the judgement of what came back."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import aclosing
from functools import partial
from itertools import count
from traceback import extract_tb
from typing import Any, TypeVar

from voicehub._adapter import Audio, Conversation, Event, Exchange, Job, Report
from voicehub._audio.pcm import AudioError, join, seconds
from voicehub._checker import Checker
from voicehub._dispatch.call import Call
from voicehub._dispatch.retry import back_off
from voicehub._dispatch.threads import Worker, in_thread
from voicehub._hints import shorten
from voicehub._text.measure import is_far_too_short, runaway_seconds
from voicehub.errors import (
    LLMBackendRequestError,
    RunawaySpeechError,
    TruncatedSpeechError,
    VoiceHubError,
    WrongWordsError,
)

T = TypeVar("T")


class Take:
    def __init__(
        self,
        call: Call,
        job: Job,
        deliver: Callable[[Audio], Awaitable[None]],
        timeout: asyncio.Timeout,
    ) -> None:
        self._session, self._job, self._deliver = call.session, job, deliver
        self._checker, self._max_retries, self._timeout = call.checker, call.max_retries, timeout
        bound = call.max_audio_seconds
        if bound is None:
            bound = call.session.adapter.max_seconds(job)
        if bound is None:
            bound = runaway_seconds(job.text, job.options.get("speed", 1))
        self._bound = bound or float("inf")
        self._live = job.stream
        self._seconds, self._sounded = 0.0, False
        self._truncated: str | None = None
        self._next: Exchange | None = None
        #: Audio that is not delivered until the take is known to be good.
        self.held: list[Audio] = []
        self.tokens: dict[str, int] = {}
        self.details: dict[str, Any] = {}
        self.retries = 0
        self._worker: Worker | None = None

    async def make(self) -> None:
        """Deliver all of the piece's speech, or raise."""
        adapter = self._session.adapter
        self._worker = Worker() if adapter.computes else None
        try:
            work = await self._compute(partial(adapter.start, self._job))
            if isinstance(work, Exchange):
                await self._exchange(work)
            elif isinstance(work, Conversation):
                await self._converse(work)
            else:
                self._worker = self._worker or Worker()
                try:
                    await self._drain(work)
                finally:
                    self._worker.submit(work.close)  # it can be closed only between steps
        except AudioError as error:
            raise LLMBackendRequestError(f"The reply {error}.") from None
        finally:
            self._job.end.reach()
            if self._worker:
                self._worker.close()
        if self._truncated:
            has_budget = "max_new_tokens" in adapter.target.support.schema["properties"]
            raise TruncatedSpeechError(
                f"The speech was truncated after {self._seconds:.1f} s: {self._truncated}. "
                f"Lower piece_chars{', or raise max_new_tokens if you set it' * has_budget}."
            )
        if not self._seconds:
            raise LLMBackendRequestError("The reply is empty: it holds no audio.")
        self._doubt()
        if self._checker:
            await self._check(self._checker)
        held, self.held = self.held, []
        for audio in held:
            await self._deliver(audio)

    def _doubt(self) -> None:
        """No engine reports these, and neither proves a fault, so they are warnings."""
        adapter, text = self._session.adapter, self._job.text
        if not self._sounded:
            adapter.warn(f"answered {shorten(text)!r} with silence.")
        elif is_far_too_short(text, self._seconds * self._job.options.get("speed", 1)):
            adapter.warn(
                f"made only {self._seconds:.2f} s of {shorten(text)!r}: words are missing."
            )

    async def _check(self, checker: Checker) -> None:
        text, language = self._job.text, self._job.options.get("language")
        verdict = await in_thread(
            lambda: checker.check(join(self.held), text, language), guarded=True
        )
        if not verdict.ok:
            error = WrongWordsError(f"The speech is not {shorten(text)!r}: {verdict.reason}")
            error.verdict = verdict
            raise error

    async def _exchange(self, first: Exchange) -> None:
        await self._fetch(first)
        while exchange := self._next:
            await self._follow_up(exchange)

    async def _follow_up(self, exchange: Exchange) -> None:
        """A poll that fails is repeated, since another take would submit the work twice."""
        before = self._seconds
        for retries in count():
            try:
                await self._fetch(exchange)
                break
            except LLMBackendRequestError as error:
                safe = exchange.method == "GET" and self._seconds == before
                if not safe or retries >= self._max_retries:
                    raise
                if not await back_off(error, retries, self._timeout):
                    raise
                self.retries += 1

    async def _fetch(self, exchange: Exchange) -> None:
        self._next, self._live = None, self._job.stream and exchange.streamed
        if exchange.delay:
            await asyncio.sleep(exchange.delay)
        async with self._session.engine.call(exchange) as reply:
            decoder = exchange.reader(reply.headers)
            while data := await reply.read():
                await self._decode(partial(decoder.feed, data))
        await self._decode(decoder.finish)

    async def _converse(self, conversation: Conversation) -> None:
        from voicehub._dispatch.websocket import converse

        session = self._session
        async with aclosing(converse(session.engine, session.config, conversation)) as events:
            async for event in events:
                await self._accept(event)

    async def _compute(self, work: Callable[[], T]) -> T:
        """Run a plugin's code, on this take's worker if it has one."""
        try:
            return await self._worker.run(work) if self._worker else work()
        except (VoiceHubError, AudioError):
            raise
        except Exception as error:
            label = self._session.adapter.target.support.label
            place = extract_tb(error.__traceback__)[-1]
            raise LLMBackendRequestError(
                f"{label} failed in {place.name}, line {place.lineno}: {error!r}"
            ) from error

    async def _decode(self, step: Callable[[], Iterable[Event]]) -> None:
        await self._drain(iter(await self._compute(step)))

    async def _drain(self, events: Iterator[Event]) -> None:
        while (event := await self._compute(partial(next, events, None))) is not None:
            await self._accept(event)

    async def _accept(self, event: Event) -> None:
        if isinstance(event, Exchange):
            self._next = event
        elif isinstance(event, Report):
            self._truncated = self._truncated or event.truncated
            self.details |= event.details
            for name in ("input_tokens", "output_tokens", "audio_tokens"):
                if tokens := getattr(event, name):
                    self.tokens[name] = tokens
        elif len(event.samples):
            await self._accept_audio(event)

    async def _accept_audio(self, audio: Audio) -> None:
        self._seconds += seconds(audio)
        self._sounded = self._sounded or bool(audio.samples[::64].any() or audio.samples.any())
        if self._seconds > self._bound:
            self.held.append(audio)
            raise RunawaySpeechError(
                f"The speech ran away: over {self._bound:.1f} s of audio for "
                f"{len(self._job.text)} characters. If that is meant, raise max_audio_seconds."
            )
        if self._live and not self._truncated:
            await self._deliver(audio)
        else:
            self.held.append(audio)
