"""Whisper behind an OpenAI-shaped `/v1/audio/transcriptions`."""

from typing import Any

from voicehub import LLMBackendRequestError
from voicehub.plugin import EngineClient, Query, Samples, pcm16, wav_header
from voicehub_whisper.sound import sound_after
from voicehub_whisper.transcript import RATE, Transcript

_ROUTE = "/v1/audio/transcriptions"
_MAX_BYTES = 4 * 2**20
_A_WORD_SECONDS = 0.3


class Endpoint:
    def __init__(self, endpoint: str, model: str, api_key: str | None, timeout: float) -> None:
        base = endpoint.strip().rstrip("/").removesuffix(_ROUTE)
        self._client = EngineClient(
            base, api_key=api_key, timeout=timeout, max_response_bytes=_MAX_BYTES
        )
        self._name, self._model = f"The transcription endpoint {base}, asked for {model},", model
        self._gives_times = True

    def __call__(self, samples: Samples, language: str | None, /) -> Transcript:
        wav, timed = wav_header(RATE, 2 * len(samples)) + pcm16(samples), None
        try:
            timed = self._transcribe(wav, language, "verbose_json") if self._gives_times else None
        except LLMBackendRequestError as error:
            if error.status_code not in (400, 422):
                raise
        if timed and timed.text and not _stops_early(timed, samples):
            return timed
        plain = self._transcribe(wav, language, "json")
        self._gives_times = timed is not None
        # With times, vLLM leaves out a last segment that Whisper did not close.
        return timed if timed and _letters(plain) <= _letters(timed) else plain

    def _transcribe(self, wav: bytes, language: str | None, response_format: str) -> Transcript:
        form = {"model": self._model, "temperature": "0", "response_format": response_format}
        form |= {"language": language} if language else {}
        query = Query(_ROUTE, "POST", form=form, files=[("file", ("speech.wav", wav, "audio/wav"))])
        try:
            return _transcript(self._client.ask(query))
        except LLMBackendRequestError as error:
            # With no retry_after, so that the take is not redone for the checker's own failure.
            problem, status = f"failed. {error}", error.status_code
        except (ValueError, TypeError, KeyError, AttributeError):
            problem, status = "did not answer with a transcript in JSON.", None
        raise LLMBackendRequestError(f"{self._name} {problem}", status_code=status)


def _stops_early(transcript: Transcript, samples: Samples) -> bool:
    return transcript.end is not None and sound_after(samples, transcript.end) > _A_WORD_SECONDS


def _letters(transcript: Transcript) -> int:
    return sum(map(str.isalnum, transcript.text))


def _transcript(reply: Any) -> Transcript:
    ends = [float(part["end"]) for part in reply.get("segments") or () if part["text"].strip()]
    return Transcript(reply["text"].strip(), max(ends, default=None))
