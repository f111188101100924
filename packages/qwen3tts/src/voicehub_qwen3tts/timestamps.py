"""vLLM-Omni's word timestamps, which it has when it was started with `--forced-aligner`."""

import json
import re
from base64 import b64decode
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from voicehub import LLMBackendRequestError
from voicehub.plugin import (
    Audio,
    Conversation,
    Decoder,
    Event,
    Exchange,
    Job,
    Options,
    Report,
    SpeechAdapter,
    Word,
)


class Timestamps(SpeechAdapter):
    """Only a refusal tells that an engine has no aligner. It is then not asked again."""

    _has_aligner = True

    def times_words(self, options: Options) -> bool:
        return self.backend == "vllm" and self._has_aligner

    def diagnose(self, error: LLMBackendRequestError) -> LLMBackendRequestError:
        if "--forced-aligner" in str(error):
            self._has_aligner, error.retry_after = False, 0
        return super().diagnose(error)

    def start(self, job: Job) -> Exchange | Conversation:
        if not (job.word_timings and self.times_words(job.options)):
            return super().start(job)
        # Over HTTP, only a whole reply has them.
        stream = job.stream and job.options.get("stream_format") == "websocket"
        options = {**job.options, "word_timestamps": True}
        request = super().start(replace(job, options=options, stream=stream))
        if isinstance(request, Conversation):
            return replace(request, receive=lambda message: _receive(request, message, job))

        def reader(headers: Mapping[str, str]) -> Decoder:
            return _WordsFirst(request.reader(headers), headers.get("x-word-timestamps"), job)

        return replace(request, reader=reader)


class _WordsFirst:
    def __init__(self, decoder: Decoder, header: str | None, job: Job) -> None:
        self._decoder = decoder
        self._words = _words(json.loads(header), job) if header else []

    def feed(self, data: bytes) -> Iterable[Event]:
        words, self._words = self._words, []
        return [*words, *self._decoder.feed(data)]

    def finish(self) -> Iterable[Event]:
        return self._decoder.finish()


def _receive(
    session: Conversation, message: str | bytes, job: Job
) -> Iterable[Audio | Word | Report] | None:
    """With timestamps, the audio comes inside JSON, and the last chunk has the words."""
    if isinstance(message, bytes) or (event := json.loads(message)).get("type") != "audio.chunk":
        return session.receive(message)
    audio = session.receive(b64decode(event["audio_b64"])) or ()
    return [*audio, *_words(event.get("timestamps") or [], job)]


def _words(stamps: list[dict[str, Any]], job: Job) -> list[Word]:
    """Find each word in the text. If one is not there, give none, so that the aligner is asked."""
    words, position = [], 0
    scale = 1000 * job.options.get("speed", 1)  # the engine aligns before it changes the speed
    for stamp in stamps:
        # The engine keeps only a word's letters and digits: "$12.50" comes back as "1250".
        letters = r"[\W_]*?".join(map(re.escape, stamp["word"]))
        if not (found := re.compile(rf"[^\w\s]*{letters}[^\w\s]*").search(job.text, position)):
            return []
        start, end = stamp["start_ms"] / scale, stamp["end_ms"] / scale
        words.append(Word(found[0], found.span(), start, end))
        position = found.end()
    return words
