"""One HTTP request and its reply."""

import asyncio
import json
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import parse_qsl

from voicehub_server.asgi import Caller, encoded, json_object
from voicehub_server.errors import GatewayError
from voicehub_server.journal import Entry
from voicehub_server.speaker import Speaker, in_messages
from voicehub_server.speech import Speech
from voicehub_server.tasks import race

_DELTA = b'data: {"type": "speech.audio.delta", "audio": "%b"}\n\n'
_SECONDS_TO_READ_THE_REASON = 1


@dataclass(frozen=True)
class Content:
    """A body that is known whole."""

    body: bytes
    media_type: str
    headers: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, value: Mapping[str, Any] | str) -> "Content":
        if isinstance(value, str):
            return cls(value.encode(), "text/plain; charset=utf-8")
        return cls(json.dumps(dict(value)).encode(), "application/json")


class Request:
    def __init__(self, caller: Caller, entry: Entry, *, last: bool) -> None:
        """`last` ends the connection after this reply."""
        self._caller, self._entry = caller, entry
        self._headers = {"x-request-id": entry.id, "x-content-type-options": "nosniff"}
        if last:
            self._headers["connection"] = "close"
        self._started = self._events = False

    async def fields(self, limit: int) -> dict[str, Any]:
        """The JSON object of the body, or the query if the method has no body."""
        if self._caller.scope["method"] in ("GET", "HEAD"):
            return dict(parse_qsl(self._caller.scope["query_string"].decode("latin-1")))
        try:
            async with asyncio.timeout(self._caller.idle_seconds):
                body = await self._body(limit)
        except TimeoutError:
            raise GatewayError(408, "The body took too long to arrive.") from None
        return json_object(body) if body else {}

    async def _body(self, limit: int) -> bytearray:
        body, declared = bytearray(), int(self._caller.headers.get(b"content-length", 0))
        while max(declared, len(body)) <= limit:
            message = await self._caller.receive()
            if message["type"] == "http.disconnect":
                raise self._caller.hung_up()
            body += message.get("body", b"")
            if not message.get("more_body") and len(body) <= limit:
                return body
        raise GatewayError(413, f"The body is larger than the limit of {limit} bytes.")

    async def reply(self, content: Content, status: int = 200) -> None:
        size = {"content-type": content.media_type, "content-length": str(len(content.body))}
        await self._start(status, {**size, **content.headers})
        await self._write(content.body, more=False)

    def deliverable(self, speech: Speech) -> Speech:
        """HTTP/1.0, which proxies use, ends a stream by closing: a broken one would look whole."""
        self._events = speech.delivery == "sse"
        if self._caller.scope.get("http_version") == "1.0":
            return replace(speech, delivery="whole")
        return speech

    async def speak(self, speech: Speech, speaker: Speaker) -> None:
        """Send the audio as it is made. A hang-up cancels the work, in the queue too."""

        async def listener(data: bytes, seconds: float) -> None:
            self._caller.will_play(seconds)
            if not self._started:
                await self._start(200, self._audio_headers(speech, speaker, len(data)))
            if self._events:
                data = b"".join(_DELTA % b64encode(part) for part in in_messages(data))
            await self._write(data)

        await race(speaker.speak(listener), self._hang_up())
        await self._write(_event(_done(self._entry.metadata)) if self._events else b"", more=False)

    def _audio_headers(self, speech: Speech, speaker: Speaker, size: int) -> dict[str, str]:
        encoder, is_file = speaker.encoder, speech.delivery == "whole" and not self._events
        return {
            "content-type": "text/event-stream" if self._events else encoder.media_type,
            **({"content-length": str(size)} if is_file else {}),
            "x-sample-rate": str(encoder.sample_rate),
            "x-channels": "1",
            "cache-control": "no-store",
            "x-accel-buffering": "no",  # or nginx holds the stream back
            **speech.headers,
        }

    async def _hang_up(self) -> None:
        while (await self._caller.receive())["type"] != "http.disconnect":
            pass
        raise self._caller.hung_up()

    async def fail(self, error: GatewayError) -> None:
        """Once audio has gone, the body is left without its end, which breaks the connection.

        An event stream is broken too, since clients skip the events that they do not know.
        """
        if not self._started:
            self._headers |= error.headers
            await self.reply(Content.of(error.to_dict()), error.status)
        elif self._events:
            await self._write(_event({"type": "error", **error.to_dict()}))
            # At a break, a browser drops what its page has not yet read, the reason included.
            await race(asyncio.sleep(_SECONDS_TO_READ_THE_REASON), self._hang_up())

    async def _start(self, status: int, headers: Mapping[str, str]) -> None:
        lines = encoded({**self._headers, **headers})
        self._started = True
        await self._caller.send({"type": "http.response.start", "status": status, "headers": lines})

    async def _write(self, data: bytes, *, more: bool = True) -> None:
        await self._caller.send({"type": "http.response.body", "body": data, "more_body": more})


def _done(metadata: Mapping[str, Any]) -> dict[str, Any]:
    tokens = {name: metadata.get(name, 0) for name in ("input_tokens", "output_tokens")}
    return {"type": "speech.audio.done", "usage": {**tokens, "total_tokens": sum(tokens.values())}}


def _event(event: Mapping[str, Any]) -> bytes:
    return f"data: {json.dumps(event)}\n\n".encode()
