"""What the engines answer, when they work and when they do not."""

from __future__ import annotations

import base64
import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from voicehub_testing.sound import hiss_pcm, speech_pcm, wav


class Fault(Enum):
    """The ways in which the fake engine can fail. Most of them answer 200."""

    #: No bytes at all.
    EMPTY = auto()
    #: A well-formed reply with no samples.
    NO_SAMPLES = auto()
    #: An error in JSON, labelled as audio.
    NOT_AUDIO = auto()
    #: Half of the audio, and a clean end of the HTTP body.
    CUT = auto()
    #: Half of the audio, and then the connection breaks.
    BROKEN = auto()
    #: Half of the audio, and then an error event. Without events, as BROKEN.
    FAILS_MIDWAY = auto()
    #: Half of the audio, with the engine's own sign that the token budget ran out.
    TRUNCATED = auto()
    #: The speech, and then ten minutes of babble.
    RUNAWAY = auto()
    #: One whole WAV file, whatever was asked for.
    IGNORES_STREAM = auto()
    #: No answer until the client hangs up.
    HANG = auto()
    #: The connection is closed with no answer.
    DROP = auto()
    #: 503.
    BUSY = auto()
    #: 401, with the request's Authorization header in the message.
    ECHOES_KEY = auto()
    #: Zeros, as long as the speech would be. The token routes cannot stage it, and answer 501.
    SILENT = auto()
    #: Noise of one bit, as long as the speech would be. On the token routes, as SILENT.
    HISS = auto()
    #: The first twentieth of the speech, with a clean finish.
    TOO_SHORT = auto()


@dataclass
class Reply:
    """Any HTTP reply. A `body` of parts is sent chunked, and a number among them is a pause."""

    body: bytes | Iterable[bytes | float] = b""
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=lambda: {"Content-Type": "audio/wav"})
    #: Whether to break the connection after the body's parts, instead of ending it.
    breaks: bool = False

    @classmethod
    def json(cls, value: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Reply:
        """A reply whose body is `value` as JSON."""
        return cls(
            json.dumps(value).encode(),
            status,
            {"Content-Type": "application/json", **(headers or {})},
        )

    @classmethod
    def error(cls, status: int, message: str, headers: Mapping[str, str] | None = None) -> Reply:
        """An error reply, shaped as OpenAI's."""
        return cls.json({"error": {"message": message, "code": status}}, status, headers)


@dataclass(frozen=True)
class Synthesizer:
    """Answers speech requests in one engine's dialect."""

    dialect: str
    sample_rate: int
    channels: int
    latency: float
    real_time_factor: float
    chunk_seconds: float

    def reply(self, body: Mapping[str, Any], fault: Fault | None) -> Reply:
        """The answer to one speech request, in the form that it asks for, spoilt by `fault`."""
        pcm = self._pcm(body.get("input") or "sound effect", fault)
        tokens = int(body.get("max_new_tokens", 4096)) if fault is Fault.TRUNCATED else 12
        finish = "length" if fault is Fault.TRUNCATED else "stop"
        if fault is Fault.IGNORES_STREAM or not (body.get("stream") or "stream_format" in body):
            return self._whole(pcm, tokens, finish, fault)
        sglang = self.dialect == "sglang"
        headers = (
            {"X-Sample-Rate": str(self.sample_rate), "X-Channels": str(self.channels)}
            if sglang
            else {}
        )
        parts = self._paced(pcm, with_header=not sglang)
        if body.get("stream_format", "audio" if sglang else "sse") == "audio":
            headers |= {"Content-Type": "audio/pcm" if sglang else "audio/wav"}
            headers |= {"X-Request-Id": finish} if sglang else {}
            return Reply(parts, 200, headers, breaks=fault in _DYING)
        end = {"type": "speech.audio.done", "usage": {"input_tokens": 5, "output_tokens": tokens}}
        events = self._events(parts, end | {"finish_reason": finish} if sglang else end, fault)
        headers["Content-Type"] = "text/event-stream"
        return Reply(events, 200, headers, breaks=fault is Fault.BROKEN)

    def _pcm(self, text: str, fault: Fault | None) -> bytes:
        if fault is Fault.RUNAWAY:
            text += "blah" * 2500
        elif fault is Fault.TRUNCATED or fault in _DYING:
            text = text[: len(text) // 2]
        pcm = speech_pcm(text, self.sample_rate, self.channels)
        match fault:
            case Fault.NO_SAMPLES:
                return b""
            case Fault.SILENT:
                return bytes(len(pcm))
            case Fault.HISS:
                return hiss_pcm(len(pcm) // 2)
            case Fault.TOO_SHORT:
                frame = 2 * self.channels
                return pcm[: len(pcm) // frame // 20 * frame]
        return pcm

    def _seconds(self, pcm: bytes) -> float:
        return len(pcm) / (2 * self.channels * self.sample_rate)

    def _whole(self, pcm: bytes, tokens: int, finish: str, fault: Fault | None) -> Reply:
        headers = {"Content-Type": "audio/wav"} | {
            "vllm": {"X-VLLM-OMNI-INPUT-TOKENS": "5", "X-VLLM-OMNI-OUTPUT-TOKENS": str(tokens)},
            "sglang": {
                "X-Prompt-Tokens": "5",
                "X-Completion-Tokens": str(tokens),
                "X-Finish-Reason": finish,
            },
        }.get(self.dialect, {"X-Audio-Truncated": str(finish == "length").lower()})
        file = wav(pcm * 2 if fault in _DYING else pcm, self.sample_rate, self.channels)[
            : 44 + len(pcm)
        ]
        wait = self.latency + self._seconds(pcm) * self.real_time_factor
        breaks = fault in (Fault.BROKEN, Fault.FAILS_MIDWAY)
        return Reply([wait, file] if wait or breaks else file, 200, headers, breaks)

    def _paced(self, pcm: bytes, *, with_header: bool) -> Iterator[bytes | float]:
        yield self.latency
        if with_header:
            header = wav(b"", self.sample_rate, self.channels)
            yield header[:4] + b"\xff" * 4 + header[8:40] + b"\xff" * 4
        size = 2 * self.channels * round(self.chunk_seconds * self.sample_rate)
        for start in range(0, len(pcm), size):
            chunk = pcm[start : start + size]
            yield self._seconds(chunk) * self.real_time_factor
            yield chunk

    def _events(
        self, parts: Iterable[bytes | float], end: Mapping[str, Any], fault: Fault | None
    ) -> Iterator[bytes | float]:
        def event(data: Mapping[str, Any]) -> bytes:
            name = f"event: {data['type']}\n" if self.dialect == "vllm" else ""
            return f"{name}data: {json.dumps(data)}\n\n".encode()

        for part in parts:
            if isinstance(part, bytes):
                part = event(
                    {"type": "speech.audio.delta", "audio": base64.b64encode(part).decode()}
                )
            yield part
        if fault is Fault.FAILS_MIDWAY:
            failure = {"type": "error", "error": {"message": "the vocoder died"}}
            discard = {"type": "speech.audio.error", "partial_audio": True, "action": "discard"}
            yield event(failure | discard if self.dialect == "vllm" else failure)
        elif fault not in _DYING:
            yield event(end)


_DYING = (Fault.CUT, Fault.BROKEN, Fault.FAILS_MIDWAY)
