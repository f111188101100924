"""The server's replies: a WAV file at once, or a task to wait for."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any
from urllib.parse import quote

from voicehub import LLMBackendRequestError
from voicehub.plugin import Audio, Decoder, Event, Exchange, Report, read_speech

POLL_SECONDS = 0.5
# A turn ends at 3000 tokens, 25 to the second, and the server says nothing.
_TURN_SECONDS = 119.9

Reader = Callable[[Mapping[str, str]], Decoder]


class Speech:
    """A WAV file of so many turns, and `then` the request for more."""

    def __init__(
        self, turns: int, then: Callable[[], Exchange] | None, headers: Mapping[str, str]
    ) -> None:
        self._then = then
        self._decoder, self._heard, self._most = read_speech(headers), 0.0, turns * _TURN_SECONDS

    def feed(self, data: bytes) -> Iterable[Event]:
        return self._watch(self._decoder.feed(data))

    def finish(self) -> Iterable[Event]:
        yield from self._watch(self._decoder.finish())
        if not self._heard:
            raise LLMBackendRequestError("The reply is empty: it holds no audio.")
        if self._then:
            yield self._then()

    def _watch(self, events: Iterable[Event]) -> Iterable[Event]:
        for event in events:
            if isinstance(event, Audio):
                self._heard += len(event.samples) / event.sample_rate
            if self._heard >= self._most:
                yield Report(truncated="it reached the server's silent limit of 120 s for a turn")
            yield event


class Task:
    """A task's state, which leads to the next question about it, or to its speech."""

    def __init__(self, speech: Reader, headers: Mapping[str, str]) -> None:
        self._speech, self._body = speech, bytearray()

    def feed(self, data: bytes) -> Iterable[Event]:
        self._body += data
        return ()

    def finish(self) -> Iterable[Event]:
        try:
            task: dict[str, Any] = json.loads(self._body)
            name, status = str(task["task_id"]), task["status"]
        except (ValueError, TypeError, KeyError, RecursionError):
            raise LLMBackendRequestError("The reply is not a SoulX-Podcast task.") from None
        result = str(task.get("result_url"))
        if status == "completed" and re.fullmatch(r"/download/\w[\w.-]*", result):
            yield Report(details={"task_id": name})
            yield Exchange(result, method="GET", reader=self._speech)
        elif status in ("pending", "processing"):
            path, reader = f"/task/{quote(name, safe='')}", partial(Task, self._speech)
            yield Exchange(path, method="GET", reader=reader, delay=POLL_SECONDS)
        else:
            reason = task.get("error") or "it has no file to download"
            raise LLMBackendRequestError(f"The task ended as {status!r}: {reason}")
