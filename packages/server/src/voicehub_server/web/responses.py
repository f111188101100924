"""HTTP responses: speech as it is made, and JSON."""

import asyncio
import json
from base64 import b64encode
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from voicehub_server.errors import GatewayError, hung_up
from voicehub_server.speech import Part, Speech
from voicehub_server.tasks import race

#: The key under which the app puts the connection's `Caller` in the ASGI scope.
CALLER = "voicehub.caller"
_DELTA = b'data: {"type": "speech.audio.delta", "audio": "%b"}\n\n'
_SECONDS_TO_READ_THE_ERROR = 1
# nginx refuses a response whose headers pass 4 KiB in all.
_WARNINGS_BYTES = 2000
_WARNING_CHARS = 300


class SpeechResponse(Response):
    """Sends a speech as it is made. Subclass it to wrap the audio in a protocol's own messages.

    The status waits for the first audio. A later failure leaves the body unfinished, which breaks
    the connection, so that no client takes part of the speech for all of it. A hang-up cancels the
    work, also in the queue.

    Attributes:
        media_type: The response's content type. None means that of the audio.
    """

    def __init__(self, speech: Speech) -> None:
        self.speech, self.status_code, self.background = speech, 200, None
        # UTF-8, since Starlette's Latin-1 would raise on a value in another script.
        self.raw_headers = [(k.lower().encode(), v.encode()) for k, v in speech.headers.items()]

    def render_part(self, part: Part) -> bytes:
        """The bytes to send for a part. A `whole` speech has only one."""
        return part.data

    def render_error(self, error: GatewayError) -> bytes:
        """The bytes to send before the connection breaks, for a failure after the first audio."""
        return b""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Speak, as the response to the request in `scope`."""
        speech, started = self.speech, False
        if scope.get("http_version") == "1.0":
            # HTTP/1.0 ends every stream by closing, so a broken one would look complete.
            speech = replace(speech, delivery="whole")

        async def listener(part: Part) -> None:
            nonlocal started
            body = self.render_part(part)
            if not started:
                started = True
                headers = self._headers_for(part, len(body) if speech.delivery == "whole" else None)
                await send({"type": "http.response.start", "status": 200, "headers": headers})
            if body:
                await send({"type": "http.response.body", "body": body, "more_body": True})

        try:
            await race(scope[CALLER].speak(speech, listener), _raise_at_hang_up(receive))
        except GatewayError as error:
            if started and error.status != 499 and (body := self.render_error(error)):
                with suppress(GatewayError):
                    await send({"type": "http.response.body", "body": body, "more_body": True})
                    # When a connection breaks, a browser drops the data that its page has not read.
                    await race(
                        asyncio.sleep(_SECONDS_TO_READ_THE_ERROR), _raise_at_hang_up(receive)
                    )
            raise
        await send({"type": "http.response.body", "body": b"", "more_body": False})
        if self.background:
            await self.background()

    def _headers_for(self, first: Part, length: int | None) -> list[tuple[bytes, bytes]]:
        headers = {
            "content-type": self.media_type or first.media_type,
            "x-sample-rate": str(first.sample_rate),
            "x-channels": "1",
            "x-voicehub-model": quote(first.metadata["model"], safe="/:@+"),
            "cache-control": "no-store",
            "x-accel-buffering": "no",  # or nginx buffers the stream
        }
        if length is not None:
            headers["content-length"] = str(length)
        if cache := first.metadata.get("cache"):
            headers["x-voicehub-cache"] = cache
        if warnings := first.metadata["warnings"]:
            headers["x-voicehub-warnings"] = warnings_header(warnings)
        own = {name.encode(): value.encode() for name, value in headers.items()}
        replaced = dict(self.raw_headers)
        return [*(line for line in own.items() if line[0] not in replaced), *self.raw_headers]


class EventsResponse(SpeechResponse):
    """Speech as OpenAI's server-sent events.

    A failure breaks this stream too, because clients skip the events that they do not know.
    """

    media_type = "text/event-stream"

    def render_part(self, part: Part) -> bytes:
        """A words event if there are words, delta events, and the done event after the last."""
        deltas = _event("speech.audio.words", words=part.words_as_json()) if part.words else b""
        deltas += b"".join(_DELTA % b64encode(audio) for audio in part.messages())
        if not part.last:
            return deltas
        usage = _usage(part.metadata)
        return deltas + _event("speech.audio.done", usage=usage, warnings=part.metadata["warnings"])

    def render_error(self, error: GatewayError) -> bytes:
        """An error event."""
        return _event("error", **error.to_dict())


#: What a handler may return.
Answer = Speech | Mapping[str, Any] | str | Response


def response_of(answer: Answer) -> Response:
    """The response for what a handler returned."""
    if isinstance(answer, Response):
        return answer
    if isinstance(answer, Speech):
        if answer.delivery == "sse":
            return EventsResponse(answer)
        if answer.options.get("word_timings") is True:
            problem = "A reply of plain audio has no place for word_timings."
            raise GatewayError(400, f"{problem} Set stream_format to sse.", "word_timings")
        return SpeechResponse(answer)
    if isinstance(answer, str):
        return Response(answer, media_type="text/plain")
    return Response(json.dumps(dict(answer)), media_type="application/json")


def error_response(error: GatewayError) -> Response:
    """An error in OpenAI's shape."""
    return Response(json.dumps(error.to_dict()), error.status, error.headers, "application/json")


def warnings_header(warnings: Sequence[str]) -> str:
    """A JSON array in printable ASCII, of bounded size. Its last item counts any that were cut."""
    kept: list[str] = []
    for warning in warnings:
        short = warning if len(warning) <= _WARNING_CHARS else f"{warning[:_WARNING_CHARS]}..."
        if len(json.dumps([*kept, short])) > _WARNINGS_BYTES:
            return json.dumps([*kept, f"Warnings left out: {len(warnings) - len(kept)}."])
        kept.append(short)
    return json.dumps(kept)


async def _raise_at_hang_up(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
    raise hung_up()


def _usage(made: Mapping[str, Any]) -> dict[str, float]:
    """OpenAI's clients need the tokens. For a model that counts none, a character is one."""
    read, written = made.get("input_tokens", made["characters"]), made.get("output_tokens", 0)
    return {
        "input_tokens": read,
        "output_tokens": written,
        "total_tokens": read + written,
        "characters": made["characters"],
        "audio_seconds": round(made.get("audio_seconds", 0), 3),
    }


def _event(kind: str, **fields: Any) -> bytes:
    return f"data: {json.dumps({'type': kind, **fields})}\n\n".encode()
