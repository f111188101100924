"""A take: one request for one piece of text, and the judgement of what came back."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator, Iterable
from contextlib import aclosing

from voicehub._adapter import Audio, Conversation, Event, Exchange, Job, Report
from voicehub._audio.pcm import AudioError, seconds
from voicehub._dispatch.call import Call
from voicehub._dispatch.threads import in_thread
from voicehub._text.measure import runaway_seconds
from voicehub.errors import (
    LLMBackendRequestError,
    RunawaySpeechError,
    TruncatedSpeechError,
    VoiceHubError,
)


class Take:
    def __init__(self, call: Call, job: Job, deliver: Callable[[Audio], Awaitable[None]]) -> None:
        self._session, self._job, self._deliver = call.session, job, deliver
        bound = call.max_audio_seconds
        if bound is None:
            bound = call.session.adapter.max_seconds(job)
        if bound is None:
            bound = runaway_seconds(job.text, job.options.get("speed", 1))
        self._bound = bound or float("inf")
        self._live = job.stream
        self._seconds = 0.0
        self._truncated: str | None = None
        self._next: Exchange | None = None
        #: Audio that is not delivered until the take is known to be good.
        self.held: list[Audio] = []
        self.tokens: dict[str, int] = {}

    async def make(self) -> None:
        """Deliver all of the piece's speech, or raise."""
        work = self._session.adapter.start(self._job)
        try:
            if isinstance(work, Exchange):
                await self._exchange(work)
            else:
                async with aclosing(self._events(work)) as events:
                    async for event in events:
                        await self._accept([event])
        except AudioError as error:
            raise LLMBackendRequestError(f"The reply {error}.") from None
        if self._truncated:
            raise TruncatedSpeechError(
                f"The speech was truncated after {self._seconds:.1f} s: {self._truncated}. "
                "Raise max_new_tokens, or lower piece_chars."
            )
        if not self._seconds:
            raise LLMBackendRequestError("The reply is empty: it holds no audio.")
        held, self.held = self.held, []
        for audio in held:
            await self._deliver(audio)

    async def _exchange(self, first: Exchange) -> None:
        self._next = first
        while exchange := self._next:
            self._next, self._live = None, self._job.stream and exchange.streamed
            async with self._session.engine.call(exchange) as reply:
                decoder = exchange.reader(reply.headers)
                while data := await reply.read():
                    await self._accept(decoder.feed(data))
            await self._accept(decoder.finish())

    def _events(
        self, work: Conversation | Generator[Audio | Report, None, None]
    ) -> AsyncGenerator[Audio | Report, None]:
        if isinstance(work, Conversation):
            from voicehub._dispatch.websocket import converse

            return converse(self._session.engine, self._session.config, work)
        return _from_generator(work)

    async def _accept(self, events: Iterable[Event]) -> None:
        for event in events:
            if isinstance(event, Exchange):
                self._next = event
            elif isinstance(event, Report):
                self._truncated = self._truncated or event.truncated
                for name in ("input_tokens", "output_tokens"):
                    if tokens := getattr(event, name):
                        self.tokens[name] = tokens
            elif len(event.samples):
                await self._accept_audio(event)

    async def _accept_audio(self, audio: Audio) -> None:
        self._seconds += seconds(audio)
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


async def _from_generator(
    work: Generator[Audio | Report, None, None],
) -> AsyncGenerator[Audio | Report, None]:
    """Step a plugin's blocking generator. It can be closed only between steps."""
    turn, closed = threading.Lock(), False

    def step() -> Audio | Report | None:
        with turn:
            try:
                return None if closed else next(work, None)
            except VoiceHubError:
                raise
            except Exception as error:
                raise LLMBackendRequestError(f"The model failed: {error!r}") from error

    def close() -> None:
        with turn:
            work.close()

    # Not daemons: native code that is running when Python exits can abort the process.
    try:
        while (event := await in_thread(step, daemon=False)) is not None:
            yield event
    except (asyncio.CancelledError, GeneratorExit):
        closed = True
        threading.Thread(target=close, name="voicehub-worker", daemon=False).start()
        raise
