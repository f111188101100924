"""The WebSocket form of the speech route: one session for each piece."""

from collections.abc import Mapping
from typing import Any

from voicehub._contract.messages import Conversation
from voicehub._engines.speech.replies import SPEECH_PATH
from voicehub._media.audio.pcm import AudioError, PcmDecoder
from voicehub._security.redaction import reason_of
from voicehub._security.strict_json import json_object
from voicehub._types import Audio
from voicehub.errors import LLMBackendRequestError


def conversation(body: Mapping[str, Any], layout: tuple[int, int] | None) -> Conversation:
    """`layout` is the true (rate, channels), for an engine whose sessions misstate them."""
    settings = {name: value for name, value in body.items() if name not in ("input", "stream")}
    messages = [
        {**settings, "type": "session.config", "stream_audio": True, "response_format": "pcm"},
        {"type": "input.text", "text": body["input"]},
        {"type": "input.done"},
    ]
    return Conversation(f"{SPEECH_PATH}/stream", messages, _Session(layout).receive)


class _Session:
    def __init__(self, layout: tuple[int, int] | None) -> None:
        self._layout = layout
        self._sentence: PcmDecoder | None = None
        self._received = 0

    def receive(self, message: str | bytes) -> list[Audio] | None:
        if isinstance(message, bytes):
            if self._sentence is None:
                raise AudioError("has audio outside of any sentence")
            self._received += len(message)
            return self._sentence.feed(message)
        event = json_object(message)
        kind = event.get("type")
        if kind == "error" or event.get("error"):
            raise LLMBackendRequestError(f"The engine failed in mid-stream: {reason_of(event)}")
        if kind in ("audio.start", "session.done") and self._sentence:
            raise AudioError("is cut short: a sentence has no end")
        if kind == "audio.start":
            stated = event.get("sample_rate")
            layout = self._layout or (stated if isinstance(stated, int) else 0, 1)
            self._sentence, self._received = PcmDecoder(*layout), 0
        elif kind == "audio.done" and self._sentence:
            if event.get("total_bytes", self._received) != self._received:
                raise AudioError("is cut short: fewer bytes arrived than the engine sent")
            self._sentence.finish()
            self._sentence = None
        return None if kind == "session.done" else []
