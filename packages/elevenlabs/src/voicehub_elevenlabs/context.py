"""A context: one speech on a WebSocket, whose text arrives in messages."""

import asyncio
from base64 import b64encode
from dataclasses import replace
from typing import Any

from voicehub_elevenlabs.alignment import Alignment, Character, spaced
from voicehub_server import ArrivingText, Part, Speech, WebSocket, race

_CUT = "The speech was interrupted, as close_context asks if it follows no flush or comes twice."


class Context:
    """With `from_start`, times count from the speech's start, and else from the last ones sent.

    LiveKit reads them in the first way, and Pipecat in the second.
    """

    def __init__(
        self, name: str | None, socket: WebSocket, speech: Speech, limit: int, *, from_start: bool
    ) -> None:
        self.name, self._socket, self._speech, self._from_start = name, socket, speech, from_start
        self._text, self._alignment = ArrivingText(limit), Alignment()
        self._origin_ms, self._in_a_word = 0, False
        self._warnings = list(speech.warnings)
        self._begun, self._cancelled = asyncio.Event(), asyncio.Event()
        #: Whether more text may come.
        self.open = True
        #: Whether the client has asked for a flush, and so wants all of the speech.
        self.flushed = False

    def add(self, text: str) -> None:
        """Add text. Clients open a context with a space, which must not yet take a slot."""
        if self._begun.is_set() or text.strip():
            self._text.add(text)
            self._in_a_word = not text[-1].isspace() if text else self._in_a_word
            self._begun.set()

    def flush(self) -> None:
        """Speak the text so far, and keep its last word apart from what follows."""
        if self._in_a_word:
            self.add(" ")
        self._text.flush()

    def end(self) -> None:
        """Speak the rest."""
        self.flush()
        self._text.end()
        self.open = False
        self._begun.set()

    def cancel(self) -> None:
        """Drop the rest, and stop the engine."""
        self.open = False
        self._cancelled.set()

    async def run(self, earlier: "asyncio.Task[None] | None") -> None:
        """Send the speech and then its end, after the `earlier` context of the same name."""
        if earlier:
            await asyncio.wait([earlier])
        await race(self._speak(), self._until_cancelled())
        await self._send(audio=None, isFinal=True, warnings=self._warnings)

    async def _until_cancelled(self) -> None:
        await self._cancelled.wait()
        self._warnings = [*self._warnings, _CUT]

    async def _speak(self) -> None:
        await self._begun.wait()
        if self._text.length:
            await self._socket.caller.speak(replace(self._speech, text=self._text), self._relay)

    async def _relay(self, part: Part) -> None:
        self._warnings = part.metadata["warnings"]
        timed = part.words or part.pieces or part.last
        characters = self._alignment.add(part, self._text.received if timed else "")
        times = self._times(spaced(characters)) if characters else None
        for audio in part.messages() or ([b""] if times else []):
            encoded = b64encode(audio).decode()
            await self._send(
                audio=encoded, isFinal=None, alignment=times, normalizedAlignment=times
            )
            times = None

    def _times(self, characters: list[Character]) -> dict[str, list[Any]]:
        edges = [(round(1000 * each.start), round(1000 * each.end)) for each in characters]
        origin, self._origin_ms = self._origin_ms, 0 if self._from_start else edges[-1][1]
        return {
            "chars": [each.text for each in characters],
            "charStartTimesMs": [start - origin for start, _ in edges],
            "charDurationsMs": [end - start for start, end in edges],
        }

    async def _send(self, **fields: Any) -> None:
        await self._socket.send_json({**fields, "contextId": self.name})
