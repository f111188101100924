"""One WebSocket: text comes in pieces, and goes back as speech, an utterance at a time."""

import asyncio
import json
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field, replace
from typing import Any

from voicehub import InvalidInputError
from voicehub_server.asgi import Caller, json_object
from voicehub_server.errors import GatewayError, quoted
from voicehub_server.journal import Entry
from voicehub_server.routes.speech import speech_of
from voicehub_server.settings import Settings
from voicehub_server.speaker import Speaker, check_length, in_messages
from voicehub_server.speech import Speech
from voicehub_server.tasks import race

PATH = "/v1/audio/speech/stream"
_MOST_UTTERANCES = 16


@dataclass
class _Utterance:
    speech: Speech
    #: None marks the end.
    pieces: asyncio.Queue[str | None] = field(default_factory=asyncio.Queue)
    characters: int = 0
    has_words: bool = False
    open: bool = True
    cancelled: asyncio.Event = field(default_factory=asyncio.Event)


class Session:
    def __init__(
        self,
        caller: Caller,
        settings: Settings,
        speaker: Callable[[Speech, Entry], Speaker],
        recorded: Callable[[Entry], AbstractContextManager[None]],
    ) -> None:
        self._caller, self._settings = caller, settings
        self._speaker, self._recorded = speaker, recorded
        self._speech = Speech("", format="pcm")
        #: The first is being spoken.
        self._utterances: deque[_Utterance] = deque()
        self._begun = asyncio.Event()
        #: Whether input.cancel ended an utterance whose input.done may still come.
        self._interrupted = False

    async def run(self) -> None:
        """Until the caller leaves, or something fails. Either raises."""
        await race(self._speak_all(), self._listen())

    async def _listen(self) -> None:
        while (message := await self._caller.receive())["type"] == "websocket.receive":
            fields = json_object(message.get("text") or message.get("bytes") or "")
            last = self._utterances[-1] if self._utterances else None
            current = last if last and last.open else None
            match kind := fields.pop("type", None):
                case "session.config" if not current:
                    self._configure(fields)
                case "input.text":
                    self._add(current, fields.get("text"))
                case "input.done" if self._interrupted:
                    self._interrupted = False
                case "input.done":
                    current = current or self._begin()
                    current.open = False
                    current.pieces.put_nowait(None)
                case "input.cancel":
                    self._interrupted |= current is not None
                    for utterance in self._utterances:
                        utterance.open = False
                        utterance.cancelled.set()
                case _:
                    raise GatewayError(
                        400,
                        f"Unexpected type {quoted(kind)}. Send input.text, input.done, "
                        "input.cancel, or session.config between utterances.",
                        "type",
                    )
        raise self._caller.hung_up()

    def _configure(self, fields: dict[str, Any]) -> None:
        if fields.get("input"):
            raise GatewayError(400, "Send the text in input.text messages.", "input")
        speech = speech_of(
            fields | {"response_format": fields.get("response_format") or "pcm", "input": ""}
        )
        self._speech, entry = replace(speech, delivery="audio"), Entry("WS", PATH)
        # Checked now, and not when the first words come.
        self._speaker(replace(speech, text=self._text(_Utterance(speech), entry)), entry)

    def _begin(self) -> _Utterance:
        if len(self._utterances) >= _MOST_UTTERANCES:
            raise GatewayError(429, f"{_MOST_UTTERANCES} utterances are waiting already.")
        self._utterances.append(utterance := _Utterance(self._speech))
        self._interrupted = False
        self._begun.set()
        return utterance

    def _add(self, utterance: _Utterance | None, text: object) -> None:
        if not isinstance(text, str):
            raise GatewayError(400, "input.text needs text, as a string.", "text")
        if text:
            utterance = utterance or self._begin()
            utterance.characters += len(text)
            utterance.has_words |= any(map(str.isalnum, text))
            check_length(utterance.characters, self._settings)
            utterance.pieces.put_nowait(text)

    async def _speak_all(self) -> None:
        while True:
            await self._begun.wait()
            utterance = self._utterances[0]
            with self._recorded(entry := Entry("WS", PATH)):
                await race(self._speak(utterance, entry), _until(utterance.cancelled))
                if utterance.cancelled.is_set():
                    entry.status = 499
                await self._tell("audio.cancelled" if entry.status == 499 else "audio.done")
            self._utterances.popleft()
            if not self._utterances:
                self._begun.clear()

    async def _speak(self, utterance: _Utterance, entry: Entry) -> None:
        speech = replace(utterance.speech, text=self._text(utterance, entry))
        speaker, started = self._speaker(speech, entry), False

        async def listener(data: bytes, seconds: float) -> None:
            nonlocal started
            self._caller.will_play(seconds)
            if not started:
                started, rate = True, speaker.encoder.sample_rate
                await self._tell("audio.start", format=speech.format, sample_rate=rate)
            for part in in_messages(data):
                await self._caller.send({"type": "websocket.send", "bytes": part})

        try:
            await speaker.speak(listener)
        except InvalidInputError:
            # An LLM's turn may hold no words, and that must not end the conversation.
            if utterance.open or utterance.has_words:
                raise

    async def _text(self, utterance: _Utterance, entry: Entry) -> AsyncIterator[str]:
        while True:
            try:
                async with asyncio.timeout(self._caller.idle_seconds):
                    piece = await utterance.pieces.get()
            except TimeoutError:
                raise GatewayError(408, "The text stopped, with no input.done.") from None
            if piece is None:
                return
            entry.text.append(piece)
            yield piece

    async def _tell(self, kind: str, **fields: Any) -> None:
        text = json.dumps({"type": kind, **fields})
        await self._caller.send({"type": "websocket.send", "text": text})

    async def fail(self, error: GatewayError) -> None:
        code = {429: 1013, 503: 1012}.get(error.status, 1008 if error.status < 500 else 1011)
        with suppress(GatewayError):
            await self._tell("error", status=error.status, **error.to_dict())
            await self._caller.send({"type": "websocket.close", "code": code, "reason": error.code})


async def _until(event: asyncio.Event) -> None:
    await event.wait()
