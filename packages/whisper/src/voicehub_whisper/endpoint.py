"""Whisper behind an OpenAI-shaped `/v1/audio/transcriptions`."""

import json
import time
from typing import Any

import httpx

from voicehub import LLMBackendConfig, LLMBackendRequestError
from voicehub.plugin import Samples, pcm16, wav_header
from voicehub_whisper.sound import sound_after
from voicehub_whisper.transcript import RATE, Transcript

_ROUTE = "/v1/audio/transcriptions"
_TRANSIENT = (429, 502, 503, 504)
_WAITS = (0.25, 1.0)
_MAX_BYTES = 4 * 2**20
_A_WORD_SECONDS = 0.3


class Endpoint:
    def __init__(self, endpoint: str, model: str, api_key: str | None, timeout: float) -> None:
        # The core's rules for addresses and keys, which are the same for every backend.
        config = LLMBackendConfig("vllm", endpoint, model=model, api_key=api_key, timeout=timeout)
        self._url = str(config.endpoint).removesuffix(_ROUTE).removesuffix("/v1") + _ROUTE
        self._model, self._key, self._timeout = model, config.api_key, config.timeout
        self._tls = httpx.create_ssl_context()
        self._timed = True

    def __call__(self, samples: Samples, language: str | None, /) -> Transcript:
        wav = wav_header(RATE, 2 * len(samples)) + pcm16(samples)
        form = {"model": self._model, "temperature": "0"}
        form |= {"language": language} if language else {}
        status, body = 400, b""
        if self._timed:
            status, body = self._post(form | {"response_format": "verbose_json"}, wav)
        timed = None if status in (400, 422) else self._read(status, body)
        if timed and timed.text and not _stops_early(timed, samples):
            return timed
        plain = self._read(*self._post(form | {"response_format": "json"}, wav))
        self._timed = timed is not None  # some models give no times
        # With times, vLLM leaves out a last segment that Whisper did not close.
        return timed if timed and _letters(plain) <= _letters(timed) else plain

    def _read(self, status: int, body: bytes) -> Transcript:
        if status != 200:
            problem = f"answered {status} for the model {self._model}"
            raise self._error(f"{problem}: {body.decode(errors='replace')}", status)
        try:
            return _transcript(json.loads(body))
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            raise self._error("did not answer with a transcript in JSON.") from None

    def _post(self, form: dict[str, str], wav: bytes) -> tuple[int, bytes]:
        waits = list(_WAITS)
        while True:
            try:
                status, body = self._post_once(form, wav)
            except httpx.HTTPError as error:
                if not waits:
                    raise self._error(f"failed: {error or type(error).__name__}.") from None
            else:
                if status not in _TRANSIENT or not waits:
                    return status, body
            time.sleep(waits.pop(0))

    def _post_once(self, form: dict[str, str], wav: bytes) -> tuple[int, bytes]:
        body, deadline = bytearray(), time.monotonic() + self._timeout
        with httpx.stream(
            "POST",
            self._url,
            data=form,
            files={"file": ("speech.wav", wav, "audio/wav")},
            headers={"Accept-Encoding": "identity"}
            | ({"Authorization": f"Bearer {self._key}"} if self._key else {}),
            timeout=self._timeout,
            verify=self._tls,
        ) as reply:
            for data in reply.iter_raw():
                body += data
                if len(body) > _MAX_BYTES or time.monotonic() > deadline:
                    raise self._error("sent a reply that is too long or too slow.")
        return reply.status_code, bytes(body)

    def _error(self, problem: str, status: int | None = None) -> LLMBackendRequestError:
        problem = " ".join((problem.replace(self._key, "***") if self._key else problem).split())
        return LLMBackendRequestError(
            f"The transcription endpoint {self._url} {problem[:300]}", status_code=status
        )


def _stops_early(transcript: Transcript, samples: Samples) -> bool:
    return transcript.end is not None and sound_after(samples, transcript.end) > _A_WORD_SECONDS


def _letters(transcript: Transcript) -> int:
    return sum(map(str.isalnum, transcript.text))


def _transcript(reply: Any) -> Transcript:
    ends = [float(part["end"]) for part in reply.get("segments") or () if part["text"].strip()]
    return Transcript(reply["text"].strip(), max(ends, default=None))
