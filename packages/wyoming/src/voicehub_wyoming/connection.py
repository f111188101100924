"""One client: its requests are read as they come, and answered one at a time."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from io import BytesIO

from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.error import Error
from wyoming.event import Event, async_write_event, write_event
from wyoming.ping import Ping, Pong
from wyoming.tts import Synthesize, SynthesizeChunk, SynthesizeStart, SynthesizeStopped

from voicehub_server import ArrivingText, Gateway, GatewayError, Part, race
from voicehub_wyoming import voices
from voicehub_wyoming.wire import event_limit, malformed, read_event

log = logging.getLogger("voicehub.wyoming")

# With this many requests unanswered, reading pauses.
_MOST_WAITING = 16
_SECONDS_TO_READ_THE_ERROR = 5
_WIDTH, _CHANNELS = 2, 1


class Connection:
    """Any failure is sent as an `error` event, and ends the connection."""

    def __init__(
        self, gateway: Gateway, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self._gateway, self._reader, self._writer = gateway, reader, writer
        self._caller = gateway.caller("wyoming", public=True)
        self._answers: asyncio.Queue[Callable[[], Awaitable[None]]] = asyncio.Queue(_MOST_WAITING)
        #: The text between synthesize-start and synthesize-stop.
        self._arriving: ArrivingText | None = None

    async def run(self) -> None:
        """Serve until the client leaves, fails or is idle."""
        try:
            await race(self._listen(), self._answer_all())
        except GatewayError as error:
            await self._fail(error)
        except Exception:
            log.exception("Unexpected failure")
            await self._fail(GatewayError(500, "The gateway failed. Its log says why."))
        except asyncio.CancelledError:
            # Home Assistant would take a stream that just closes for the whole speech.
            await self._fail(GatewayError(503, "The gateway is shutting down."), seconds=1)
            raise
        finally:
            self._writer.transport.abort()

    def refuse(self) -> None:
        """Instead of `run`, when there is no room. Waiting for the client would take some."""
        error = Error("The gateway has too many connections.", "unavailable")
        write_event(error.event(), event := BytesIO())
        self._writer.write(event.getvalue())
        self._writer.close()

    async def _listen(self) -> None:
        while event := await read_event(self._reader, event_limit(self._gateway)):
            try:
                answer = self._accept(event)
            except (AttributeError, KeyError, TypeError):
                raise malformed() from None
            if answer:
                await self._answers.put(answer)

    def _accept(self, event: Event) -> Callable[[], Awaitable[None]] | None:
        """What answers the event, if anything. The protocol has unknown events dropped."""
        match event.type, self._arriving:
            case "describe", _:
                return self._describe
            case "ping", _:
                return partial(self._send, Pong(Ping.from_event(event).text).event())
            case "synthesize", None:
                request = Synthesize.from_event(event)
                return partial(self._speak, request, request.text, event)
            case "synthesize", ArrivingText() as text:
                if not text.length:  # else it repeats the chunks, for servers that cannot stream
                    text.add(Synthesize.from_event(event).text)
            case "synthesize-start", None:
                self._arriving = ArrivingText(self._gateway.settings.max_text_chars)
                start = SynthesizeStart.from_event(event)
                return partial(self._speak, start, self._arriving, event)
            case "synthesize-chunk", ArrivingText() as text:
                text.add(SynthesizeChunk.from_event(event).text)
            case "synthesize-stop", ArrivingText() as text:
                text.end()
                self._arriving = None
            case "synthesize-start" | "synthesize-chunk" | "synthesize-stop", _:
                order = "synthesize-start, any synthesize-chunk, and then synthesize-stop"
                raise GatewayError(400, f"{event.type} is out of place. Send {order}.")
        return None

    async def _answer_all(self) -> None:
        while True:
            try:
                async with asyncio.timeout(seconds := self._gateway.settings.idle_seconds):
                    answer = await self._answers.get()
            except TimeoutError:
                raise GatewayError(408, f"No request came for {seconds:g} s.") from None
            await answer()

    async def _describe(self) -> None:
        await self._send((await voices.info(self._gateway, self._caller)).event())

    async def _speak(
        self, request: Synthesize | SynthesizeStart, text: str | AsyncIterator[str], event: Event
    ) -> None:
        speech, started = await voices.speech_in(self._gateway, self._caller, request.voice), False
        # "text" only says that it is not SSML: an assistant's answers still hold Markdown.
        text_format = request.event().data.get("text_format")
        options = {**speech.options, "text_format": None if text_format == "text" else text_format}
        options["unreadable"] = event.data.get("unreadable")

        async def listener(part: Part) -> None:
            nonlocal started
            layout = part.sample_rate or 0, _WIDTH, _CHANNELS
            events = [] if started else [AudioStart(*layout).event()]
            events += [AudioChunk(*layout, audio).event() for audio in part.messages()]
            started = True
            if part.last:
                events.append(stop := AudioStop().event())
                stop.data["warnings"] = part.metadata["warnings"]
            for event in events:
                await self._write(event)

        await self._caller.speak(replace(speech, text=text, options=options), listener)
        if isinstance(request, SynthesizeStart):
            await self._send(SynthesizeStopped().event())

    async def _send(self, event: Event) -> None:
        await self._caller.write(self._write(event))

    async def _write(self, event: Event) -> None:
        if self._writer.is_closing():
            raise ConnectionResetError
        try:
            await async_write_event(event, self._writer)
        except UnicodeEncodeError:  # an echo of the client's own text
            raise malformed() from None

    async def _fail(self, error: GatewayError, seconds: float = _SECONDS_TO_READ_THE_ERROR) -> None:
        """Wait for the client to leave: closing on its unread text would discard the error."""
        if self._caller.gone:
            return
        with suppress(OSError, GatewayError):
            async with asyncio.timeout(seconds):
                await self._write(Error(str(error), error.code).event())
                self._writer.write_eof()
                while await self._reader.read(2**16):
                    pass
