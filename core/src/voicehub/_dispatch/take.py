"""A take: one request for one piece of text, and the decoding of its reply."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextlib import AsyncExitStack, aclosing
from functools import partial
from itertools import chain
from typing import Any, TypeVar

from voicehub._contract.messages import Conversation, Decoder, Event, Exchange, Job, Report
from voicehub._dispatch.call import CheckedCall
from voicehub._dispatch.judge import Judge
from voicehub._dispatch.retry import back_off, clock_stopped
from voicehub._dispatch.supervisor import supervising
from voicehub._dispatch.threads import Worker
from voicehub._dispatch.words import TakeWords
from voicehub._media.audio.pcm import AudioError, join
from voicehub._media.text.pieces import Piece
from voicehub._types import Audio, Word
from voicehub._warnings import warn
from voicehub.errors import (
    CutReplyError,
    LLMBackendRequestError,
    VoiceHubError,
    VoiceHubWarning,
)

T = TypeVar("T")

# With word timings a stream keeps this many samples back, to carry words that are known last.
_TAIL = 256


class Take:
    def __init__(
        self,
        call: CheckedCall,
        piece: Piece,
        job: Job,
        put: Callable[[Audio, asyncio.Timeout], Awaitable[None]],
        timeout: asyncio.Timeout,
        *,
        keep_audio: bool,
    ) -> None:
        self._backend, self._job, self._put = call.backend, job, put
        self._words = TakeWords(piece, job.text, call.turn_tag) if job.word_timings else None
        self._keep_audio = keep_audio or job.word_timings
        self._making = call.making if call.checker else None
        self._max_retries, self._timeout = call.max_retries, timeout
        self._judge, self._live = Judge(call, job), job.stream
        self._next: Exchange | None = None
        #: Audio that is not delivered until the take is known to be good.
        self.held: list[Audio] = []
        #: With `keep_audio` or word timings, what was delivered.
        self.kept: list[Audio] = []
        self.counts = {"retries": 0}
        self.details: dict[str, Any] = {}
        self._worker: Worker | None = None

    async def make(self) -> None:
        """Deliver all of the piece's speech, or raise."""
        async with AsyncExitStack() as turn:
            if self._making:
                with clock_stopped(self._timeout):
                    await turn.enter_async_context(self._making)
                    await turn.enter_async_context(self._backend.right_to_send())
            await self._request()
        words, take = self._words, self.kept + self.held
        untimed, test_sound = bool(words and not words.timed), "test_sound" in self.details
        # A checker may download its model, or wait for a core. The engine is not to blame.
        with clock_stopped(self._timeout), supervising.get().judging():
            timed = await self._judge.conclude(take, untimed, test_sound)
        for word in timed:
            await self._accept(word)
        await self._deliver_held(last=True)

    async def _request(self) -> None:
        adapter = self._backend.adapter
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
                    self._worker.submit(lambda: work.close())  # between steps; a list has none
        except AudioError as error:
            raise LLMBackendRequestError(f"The reply {error}.") from None
        finally:
            if self._worker:
                self._worker.close()
            try:
                self._job.end.reach()
            except Exception as error:  # a failed clean-up is no reason to lose the speech
                warn(str(self._backend.plugin_failure(error)))

    async def _exchange(self, exchange: Exchange | None) -> None:
        """Make the request and its follow-ups."""
        first, retries = exchange, 0
        while exchange:
            # A poll that fails is repeated, since another take would submit the work twice.
            poll, before = exchange is not first and exchange.method == "GET", self._judge.seconds
            try:
                await self._fetch(exchange)
                exchange, retries = self._next, 0
            except LLMBackendRequestError as error:
                most = self._max_retries if poll and self._judge.seconds == before else 0
                if not await back_off(error, retries, most, self._timeout):
                    raise
                retries += 1
                self.counts["retries"] += 1

    async def _fetch(self, exchange: Exchange) -> None:
        self._next, self._live = None, self._job.stream and exchange.streamed
        if exchange.delay:
            await asyncio.sleep(exchange.delay)
        unread: list[bytes] = []
        try:
            async with self._backend.http.call(exchange) as (headers, body):
                decoder = await self._compute(partial(exchange.reader, headers))
                if "x-voicehub-test-sound" in headers:  # the fake engine's beeps are no speech
                    self.details["test_sound"] = True
                # A finished file that nobody hears yet costs less to decode many reads at a time.
                reads = 16 if "content-length" in headers and not self._live else 0
                async for data in body:
                    unread.append(data)
                    if len(unread) > reads:
                        await self._decode(decoder, unread)
        except CutReplyError:
            if unread:  # so that the error has the audio that arrived
                await self._decode(decoder, unread)
            raise
        if unread:
            await self._decode(decoder, unread)
        await self._drain(await self._compute(decoder.finish))
        framed = (
            headers.keys() & {"content-length", "transfer-encoding"}
            or self._backend.config.http_transport is not None  # it frames replies its own way
        )
        if not framed and getattr(decoder, "open_ended", False):
            raise LLMBackendRequestError(
                "The reply marks no end and has no length, so it may have been cut. "
                "Have the engine, and any proxy before it, answer in HTTP/1.1."
            )

    async def _converse(self, conversation: Conversation) -> None:
        from voicehub._dispatch.websocket import converse

        async with aclosing(converse(self._backend.http, conversation)) as messages:
            async for message in messages:
                if (events := await self._compute(partial(conversation.receive, message))) is None:
                    return
                await self._drain(events)

    async def _compute(self, work: Callable[[], T]) -> T:
        """Run a plugin's code, on this take's worker if it has one."""
        try:
            return await self._worker.run(work) if self._worker else work()
        except (VoiceHubError, VoiceHubWarning, AudioError):
            raise
        except Exception as error:
            raise self._backend.plugin_failure(error) from error

    async def _decode(self, decoder: Decoder, unread: list[bytes]) -> None:
        data = b"".join(unread)
        unread.clear()
        await self._drain(await self._compute(partial(decoder.feed, data)))

    async def _drain(self, events: Iterable[Event]) -> None:
        step = partial(next, chain(events), None)  # unlike `iter`, it fails within `_compute`
        while (event := await self._compute(step)) is not None:
            await self._accept(event)

    async def _accept(self, event: Event) -> None:
        if isinstance(event, Exchange):
            self._next = event
        elif isinstance(event, Report):
            self._judge.truncated = self._judge.truncated or event.truncated
            self.details |= event.details
            for name in ("input_tokens", "output_tokens", "audio_tokens"):
                if tokens := getattr(event, name):
                    self.counts[name] = tokens
        elif isinstance(event, Word):
            if self._words:
                self._words.add(event)
        elif not isinstance(event, Audio):
            raise LLMBackendRequestError(f"The adapter gave {type(event).__name__}, and not Audio.")
        elif len(event.samples):
            self.held.append(event)
            self._judge.hear(event)
            if self._live and self._judge.may_play:
                await self._deliver_held()

    async def _deliver_held(self, *, last: bool = False) -> None:
        held, self.held = self.held, []
        if self._words and len({audio.sample_rate for audio in held}) == 1:  # else `Seams` raises
            samples, rate = join(held).samples, held[0].sample_rate
            cut = len(samples) if last else max(0, len(samples) - _TAIL)
            self.held = [] if last else [Audio(samples[cut:], rate)]
            held = [self._words.attach(Audio(samples[:cut], rate), last=last)] if cut else []
        self.kept += held if self._keep_audio else ()
        for audio in held:
            await self._put(audio, self._timeout)
