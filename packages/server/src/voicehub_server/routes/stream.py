"""The speech WebSocket: text arrives in pieces, and is spoken one utterance at a time."""

import asyncio
from collections import deque
from dataclasses import dataclass, field, replace
from typing import Any

from voicehub import Word
from voicehub_server.errors import GatewayError, quoted
from voicehub_server.routes.speech import speech_of
from voicehub_server.service import Service
from voicehub_server.speaking.arriving import ArrivingText
from voicehub_server.speech import Part, Speech
from voicehub_server.tasks import race
from voicehub_server.web.route import SocketRoute
from voicehub_server.web.websocket import WebSocket

_MOST_UTTERANCES = 16
_ROUNDING_SECONDS = 1e-6
_GRANULARITIES = (None, "none", "sentence", "clause")


def route(service: Service) -> SocketRoute:
    """The WebSocket route, which vLLM-Omni's and SGLang-Omni's clients can use too."""
    return SocketRoute("/v1/audio/speech/stream", lambda socket: _Session(socket, service).run())


class _Progress:
    """How much of an utterance the client has been sent."""

    def __init__(self) -> None:
        self._seconds, self._sent_to, self._begun_to = 0.0, 0, 0
        #: Words that were announced before their audio was sent.
        self._ahead: deque[Word] = deque()

    def add(self, part: Part) -> None:
        self._seconds += part.seconds
        self._ahead += part.words
        sent = list(part.pieces)
        while self._ahead and self._ahead[0].end <= self._seconds + _ROUNDING_SECONDS:
            sent.append(self._ahead.popleft())
        self._sent_to = max([self._sent_to, *(each.span[1] for each in sent)])

    def begin(self, part: Part) -> None:
        self._begun_to = part.begun_to

    def fields(self) -> dict[str, float]:
        seconds = round(self._seconds, 3)
        return {"audio_seconds": seconds, "sent_to": self._sent_to, "begun_to": self._begun_to}


@dataclass
class _Utterance:
    speech: Speech
    index: int
    text: ArrivingText
    #: Whether more text may come.
    open: bool = True
    done: bool = False
    cancelled: asyncio.Event = field(default_factory=asyncio.Event)
    progress: _Progress = field(default_factory=_Progress)

    def end(self) -> None:
        self.open = False
        self.text.end()

    async def until_cancelled(self) -> None:
        await self.cancelled.wait()
        if self.done:  # too late: the task that speaks is sending its last events
            await asyncio.Future[None]()


class _Session:
    def __init__(self, socket: WebSocket, service: Service) -> None:
        self._socket, self._service = socket, service
        self._speech = Speech("", format="pcm")
        #: The unfinished utterances. The first is being spoken.
        self._utterances: deque[_Utterance] = deque()
        self._count = 0
        self._changed = asyncio.Event()
        #: Whether input.cancel ended an utterance whose input.done may still come.
        self._interrupted = False
        self._closing = False

    async def run(self) -> None:
        """Return after session.close. A failure or a hang-up raises."""
        await race(self._speak_all(), self._listen())

    async def _listen(self) -> None:
        while True:
            fields = await self._socket.receive_json()
            last = self._utterances[-1] if self._utterances else None
            current = last if last and last.open else None
            kind = fields.pop("type", None)
            if fields.get("text") and kind != "input.text":
                raise GatewayError(400, "Send the text in input.text messages.", "text")
            match kind:
                case "session.config" if not current:
                    await self._configure(fields)
                case "input.text" if not self._closing:
                    self._add(current, fields.get("text"))
                case "input.flush":
                    if current:
                        current.text.flush()
                case "input.done" if self._interrupted or self._closing:
                    self._interrupted = False
                case "input.done":
                    (current or self._begin()).end()
                case "input.cancel":
                    self._interrupted |= current is not None
                    for utterance in self._utterances:
                        utterance.open = False
                        utterance.cancelled.set()
                case "session.close":
                    if current:
                        current.end()
                    self._closing = True
                    self._changed.set()
                case _:
                    raise GatewayError(
                        400,
                        f"Unexpected type {quoted(kind)}. Send input.text, input.flush, "
                        "input.done, input.cancel, session.config between utterances, and "
                        "session.close last.",
                        "type",
                    )

    async def _configure(self, fields: dict[str, Any]) -> None:
        # SGLang-Omni's clients nest the settings, and wait for them to be acknowledged.
        nested = fields.pop("session", None)
        if not isinstance(nested, dict | None):
            raise GatewayError(400, "session must be an object.", "session")
        fields |= nested or {}
        if fields.get("input"):
            raise GatewayError(400, "Send the text in input.text messages.", "input")
        if not isinstance(streamed := fields.pop("stream_audio", None), bool | None):
            raise GatewayError(400, "stream_audio must be true or false.", "stream_audio")
        if fields.pop("split_granularity", None) not in _GRANULARITIES:
            problem = "split_granularity must be none, sentence or clause."
            raise GatewayError(400, problem, "split_granularity")
        fields |= {"response_format": fields.get("response_format") or "pcm", "input": ""}
        speech = speech_of(fields, self._socket.caller.catalog)
        self._speech = replace(speech, delivery="whole" if streamed is False else "audio")
        self._socket.caller.check(self._speech)
        if nested is not None:
            settings = {"response_format": speech.format, "stream_audio": streamed is not False}
            await self._tell("session.configured", **settings)

    def _begin(self) -> _Utterance:
        if len(self._utterances) >= _MOST_UTTERANCES:
            raise GatewayError(429, f"{_MOST_UTTERANCES} utterances are waiting already.")
        text = ArrivingText(self._service.settings.max_text_chars)
        self._utterances.append(utterance := _Utterance(self._speech, self._count, text))
        self._count += 1
        self._interrupted = False
        self._changed.set()
        return utterance

    def _add(self, utterance: _Utterance | None, text: object) -> None:
        if not isinstance(text, str):
            raise GatewayError(400, "input.text needs text, as a string.", "text")
        if text:
            (utterance or self._begin()).text.add(text)

    async def _speak_all(self) -> None:
        while self._utterances or not self._closing:
            if not self._utterances:
                self._changed.clear()
                await self._changed.wait()
                continue
            utterance = self._utterances[0]
            await race(self._speak(utterance), utterance.until_cancelled())
            if not utterance.done:
                await self._tell(
                    "audio.cancelled",
                    utterance_index=utterance.index,
                    **utterance.progress.fields(),
                )
            self._utterances.popleft()

    async def _speak(self, utterance: _Utterance) -> None:
        speech, size = replace(utterance.speech, text=utterance.text), 0
        # The engines' clients count sentences. Here each utterance is one file, so one sentence.
        place = {"utterance_index": utterance.index, "sentence_index": 0}

        async def listener(part: Part) -> None:
            nonlocal size
            if part.first:
                layout = {"format": speech.format, "sample_rate": part.sample_rate}
                text = utterance.text.received
                await self._tell("audio.start", **layout, **place, sentence_text=text)
            if part.words:
                words = part.words_as_json()
                await self._tell("audio.words", utterance_index=utterance.index, words=words)
            utterance.progress.begin(part)  # a cancel may come between two of its messages
            for audio in part.messages():
                await self._socket.send_bytes(audio)
            utterance.progress.add(part)
            size += len(part.data)
            if part.last:
                utterance.done, warnings = True, part.metadata["warnings"]
                await self._tell("audio.done", **place, total_bytes=size, warnings=warnings)
                await self._tell(
                    "session.done", utterance_index=utterance.index, total_sentences=int(size > 0)
                )

        await self._socket.caller.speak(speech, listener)

    async def _tell(self, kind: str, **fields: Any) -> None:
        await self._socket.send_json({"type": kind, **fields})
