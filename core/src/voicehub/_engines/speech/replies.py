"""Replies of the speech route. Each is read as what it is, whatever was asked for."""

import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote

from pybase64 import b64decode  # the standard library's took a fifth of a stream's CPU

from voicehub._contract.messages import Decoder, Event, Exchange, Report
from voicehub._engines.common.sse import EventParser
from voicehub._media.audio.codecs import decode_other
from voicehub._media.audio.pcm import AudioError, PcmDecoder, seconds
from voicehub._media.audio.wav import WavDecoder, is_wav
from voicehub._security.redaction import reason_in, reason_of
from voicehub._security.strict_json import json_object
from voicehub._types import Audio
from voicehub.errors import CutReplyError, LLMBackendRequestError

SPEECH_PATH = "/v1/audio/speech"
_EVENTS = "text/event-stream"
_RAW = ("audio/pcm", "audio/l16", "audio/x-pcm", "audio/raw", "application/octet-stream", _EVENTS)
_MAX_COMPRESSED_SECONDS = 3600
_TEXT = re.compile(rb'\s*(?:\{\s*"|<[!a-zA-Z])[\s -~]*\Z')

Headers = Mapping[str, str]


def read_speech(
    headers: Headers, budget: int | None = None, ask_outcome: bool = False, rate: int | None = None
) -> Decoder:
    """The decoder for an OpenAI-shaped reply: WAV, raw PCM, events or another audio file.

    A take that used all of the token `budget` counts as truncated. `rate` is for bare PCM.
    """
    audio = _AudioBytes(headers, rate)
    if _media_type(headers) == _EVENTS:
        return _EventReply(audio, headers, budget)
    return _BodyReply(audio, headers, budget, ask_outcome)


def _media_type(headers: Headers) -> str:
    return headers.get("content-type", "").partition(";")[0].strip().lower()


def _count(source: Any, *names: str) -> int | None:
    for name in names if isinstance(source, Mapping) else ():
        if name in source and re.fullmatch(r"[0-9]{1,12}", str(source[name])):
            return int(source[name])
    return None


def _report(
    finish: Any, tokens_in: int | None, tokens_out: int | None, budget: int | None
) -> Report:
    finish, truncated = str(finish).lower(), None
    if finish in ("abort", "aborted", "error", "cancelled"):
        raise LLMBackendRequestError(f"The engine gave up (finish reason {finish!r}).")
    if finish in ("length", "max_tokens"):
        truncated = f"the engine's finish reason is {finish!r}"
    elif finish != "stop" and budget and tokens_out and tokens_out >= budget:
        truncated = f"it used all of its budget of {budget} tokens"
    elif finish != "stop" and not budget and tokens_out in (1024, 2048, 4096, 8192):
        truncated = f"it has exactly {tokens_out} tokens, which is a usual limit of an engine"
    return Report(tokens_in, tokens_out, truncated)


def _final_report(end: Mapping[str, Any], budget: int | None) -> Report:
    usage = end.get("usage")
    tokens_in = _count(usage, "input_tokens", "prompt_tokens")
    tokens_out = _count(usage, "output_tokens", "completion_tokens")
    return _report(end.get("finish_reason"), tokens_in, tokens_out, budget)


def _header_reports(headers: Headers, budget: int | None) -> list[Event]:
    tokens_in, tokens_out = (
        _count(headers, f"x-vllm-omni-{side}-tokens", f"x-sglang-omni-{side}-tokens", other)
        for side, other in (("input", "x-prompt-tokens"), ("output", "x-completion-tokens"))
    )
    reports: list[Event] = [_report(headers.get("x-finish-reason"), tokens_in, tokens_out, budget)]
    if headers.get("x-audio-truncated", "").lower() not in ("", "0", "false", "no"):
        reports.append(Report(truncated="the engine set x-audio-truncated"))
    return reports


class _AudioBytes:
    """Audio whose format is told by its first bytes, or else by the headers."""

    def __init__(self, headers: Headers, rate: int | None) -> None:
        self._headers = headers
        self._bare_rate = rate if _media_type(headers) in ("audio/pcm", "audio/l16") else None
        self._held: list[bytes] = []
        self.decoder: WavDecoder | PcmDecoder | None = None
        self._sniffed = False

    def feed(self, data: bytes) -> list[Audio]:
        if self.decoder:
            return self.decoder.feed(data)
        self._held.append(data)
        return self._sniff() if not self._sniffed and sum(map(len, self._held)) >= 12 else []

    def _sniff(self) -> list[Audio]:
        data = b"".join(self._held)
        self._sniffed, head = True, data[:12]
        if is_wav(head):
            self.decoder = WavDecoder(_MAX_COMPRESSED_SECONDS)
        elif not _TEXT.match(head):
            self.decoder = self._raw_decoder()
        if self.decoder is None:
            return []
        self._held.clear()
        return self.decoder.feed(data)

    def _raw_decoder(self) -> PcmDecoder | None:
        stated = {
            **dict(re.findall(r"(\w+)=(\d+)", self._headers.get("content-type", ""))),
            **self._headers,
        }
        rate = _count(stated, "x-sample-rate", "x-audio-sample-rate", "rate") or self._bare_rate
        if rate is None or _media_type(self._headers) not in _RAW:
            return None
        channels = _count(stated, "x-channels", "x-audio-channels", "channels") or 1
        return PcmDecoder(rate, channels, (_count(stated, "x-bit-depth") or 16) // 8)

    def finish(self) -> list[Audio]:
        audio = [] if self._sniffed else self._sniff()
        if self.decoder:
            return audio + self.decoder.finish()
        return [self._whole_file(b"".join(self._held))] if any(self._held) else []

    def _whole_file(self, data: bytes) -> Audio:
        kind = _media_type(self._headers)
        if _TEXT.match(data[:12]) or kind in ("application/json", "text/plain", "text/html"):
            raise LLMBackendRequestError(f"The reply is not audio: {reason_in(data[:65536])}")
        if kind in _RAW and kind.startswith("audio/"):
            raise AudioError("is raw PCM that does not state its sample rate")
        audio = decode_other(data, _MAX_COMPRESSED_SECONDS)
        if seconds(audio) > _MAX_COMPRESSED_SECONDS:
            raise AudioError("holds more than an hour of compressed audio")
        return audio


class _BodyReply:
    def __init__(
        self, audio: _AudioBytes, headers: Headers, budget: int | None, ask_outcome: bool
    ) -> None:
        self._audio, self._budget = audio, budget
        # Given first, so that a take that is known to be cut is never handed over.
        self._reports = _header_reports(headers, budget)
        unreported = ask_outcome and "x-finish-reason" not in headers
        self._request_id = headers.get("x-request-id") if unreported else None

    def feed(self, data: bytes) -> list[Event]:
        reports, self._reports = self._reports, []
        return [*reports, *self._audio.feed(data)]

    def finish(self) -> Iterator[Event]:
        yield from self._audio.finish()
        self.open_ended = getattr(self._audio.decoder, "open_ended", False)
        if self._request_id:
            path = f"{SPEECH_PATH}/{quote(self._request_id, safe='')}"
            yield Exchange(path, method="GET", reader=lambda _: _Outcome(self._budget))


class _Outcome:
    """SGLang-Omni's record of how a raw stream ended."""

    def __init__(self, budget: int | None) -> None:
        self._budget, self._body = budget, bytearray()

    def feed(self, data: bytes) -> list[Event]:
        self._body += data
        return []

    def finish(self) -> list[Event]:
        return [_final_report(json_object(bytes(self._body)), self._budget)]


class _EventReply:
    def __init__(self, audio: _AudioBytes, headers: Headers, budget: int | None) -> None:
        self._audio, self._budget = audio, budget
        self._reports = _header_reports(headers, budget)
        self._parser = EventParser()
        self._done = False

    def feed(self, data: bytes) -> Iterator[Event]:
        reports, self._reports = self._reports, []
        yield from reports
        for event in self._parser.feed(data):
            yield from self._handle(event)

    def finish(self) -> Iterator[Event]:
        for event in self._parser.finish():
            yield from self._handle(event)
        if not self._done:
            raise CutReplyError("The stream was cut: it has no closing event.", retry_after=0)
        yield from self._audio.finish()

    def _handle(self, data: bytes) -> Iterator[Event]:
        if data.strip() in (b"[DONE]", b""):
            return
        event = json_object(data)
        kind = event.get("type")
        if event.get("error") or kind in ("error", "speech.audio.error"):
            raise LLMBackendRequestError(f"The engine failed in mid-stream: {reason_of(event)}")
        if kind == "speech.audio.delta":
            try:
                audio = b64decode(event["audio"], validate=True)
            except (KeyError, TypeError, ValueError):
                raise AudioError("has an audio event that is not valid base64") from None
            yield from self._audio.feed(audio)
        elif kind == "speech.audio.done":
            self._done = True
            yield _final_report(event, self._budget)
