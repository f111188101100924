"""`FakeEngine`: a speech server for tests, which needs no model."""

import math
import re
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Self
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from voicehub import AutoModelForTextToSpeech, TTSModel
from voicehub_testing.replies import Fault, Reply, Synthesizer
from voicehub_testing.server import Request, Server
from voicehub_testing.sound import speech_pcm
from voicehub_testing.tokens import token_reply

_SPEECH, _VOICES = "/v1/audio/speech", "/v1/audio/voices"


_SPEAKING = (_SPEECH, "/v1/completions", "/generate")


@dataclass
class _Rule:
    fault: Fault | Reply
    left: float
    when: Callable[[str], bool]


class FakeEngine:
    """A speech server on loopback, in the dialect "vllm", "sglang" or "openai".

    It accepts any options, records every request, and speaks each character as a beep. Speech
    takes `latency` seconds, plus `real_time_factor` seconds for each second of audio. `port` 0
    picks a free one.
    """

    def __init__(
        self,
        dialect: str = "vllm",
        *,
        served: str = "fake/model",
        voices: Iterable[str] | None = ("default", "vivian", "ryan"),
        sample_rate: int = 24000,
        channels: int = 1,
        latency: float = 0,
        real_time_factor: float = 0,
        chunk_seconds: float = 0.1,
        port: int = 0,
    ) -> None:
        self.dialect, self.served = dialect, served
        #: None for an engine that has no list of voices.
        self.voices = None if voices is None else list(voices)
        self.requests: list[Request] = []
        #: What the token routes answer to every prompt, the stop token included.
        self.tokens: list[int] = []
        #: Whether SGLang's stream repeats every id so far, as it does by default.
        self.cumulative = True
        #: The most requests that were in progress at once.
        self.peak = 0
        self._speaker = Synthesizer(
            dialect, sample_rate, channels, latency, real_time_factor, chunk_seconds
        )
        self._rules: list[_Rule] = []
        self._active: list[Request] = []
        self._lock = threading.Lock()
        self._server = Server(self.answer, port)
        self.endpoint = self._server.endpoint

    def model(
        self, checkpoint: str | None = None, model_type: str | None = None, **config: Any
    ) -> TTSModel:
        """A model that speaks through this engine. `config` is for `LLMBackendConfig`."""
        return AutoModelForTextToSpeech.from_pretrained(
            checkpoint,
            model_type=model_type,
            llm_backend=self.dialect,
            llm_backend_config={"endpoint": self.endpoint, **config},
        )

    def fail(
        self,
        fault: Fault | Reply,
        *,
        times: float = math.inf,
        when: Callable[[str], bool] = lambda _: True,
    ) -> None:
        """Spoil the next `times` speech requests whose text satisfies `when`."""
        self._rules.append(_Rule(fault, times, when))

    def speech(self, text: str) -> NDArray[np.float32]:
        """The samples that a good take of `text` decodes to. Spaces make no sound."""
        pcm = speech_pcm(text, self._speaker.sample_rate)
        return np.asarray(np.frombuffer(pcm, "<i2") / 32768, dtype=np.float32)

    @property
    def spoken(self) -> list[dict[str, Any]]:
        """The body of each speech request, in order of arrival."""
        return [r.json for r in self.requests if r.method == "POST" and r.path.endswith(_SPEAKING)]

    @property
    def connections(self) -> int:
        """How many connections were ever opened."""
        return len(self._server.sockets)

    def wait_until(self, condition: Callable[[], object], seconds: float = 10) -> None:
        """Wait for something that happens on the server's threads."""
        end = time.monotonic() + seconds
        while not condition():
            if time.monotonic() > end:
                raise TimeoutError(f"The condition did not hold within {seconds} s.")
            time.sleep(0.002)

    def answer(self, request: Request) -> Reply | None:
        """The reply to one request, for a server that stands in front of this engine."""
        with self._lock:
            self.requests.append(request)
            self._active = [other for other in self._active if not other.finished] + [request]
            self.peak = max(self.peak, len(self._active))
        path = request.path[request.path.rfind("/v1/") :]
        if request.method == "POST" and request.path.endswith(_SPEAKING):
            return self._speak(request)
        if path.startswith(f"{_SPEECH}/"):  # a raw stream's id is its finish reason
            return Reply.json({"finish_reason": path.rpartition("/")[2]})
        if request.path == "/health":
            return Reply.json({"status": "healthy"})
        if path == "/v1/models":
            owner = {"sglang": "sglang-omni"}.get(self.dialect, self.dialect)
            return Reply.json({"data": [{"id": self.served, "owned_by": owner}]})
        if path.startswith(_VOICES) and self.voices is not None:
            return self._manage(request, self.voices, unquote(path.rpartition("/")[2]))
        return Reply.json({"detail": "Not Found"}, 404)

    def _manage(self, request: Request, voices: list[str], name: str) -> Reply:
        if request.method == "DELETE":
            if name not in voices:
                return Reply.error(404, f"Voice '{name}' not found")
            voices.remove(name)
        elif found := re.search(rb'; name="name"\r\n\r\n(.*?)\r\n', request.body):
            voices.append(found[1].decode())
        return Reply.json({"voices": voices})

    def _speak(self, request: Request) -> Reply | None:
        body = request.json
        with self._lock:
            rule = next(
                (r for r in self._rules if r.left > 0 and r.when(body.get("input", ""))), None
            )
            if rule:
                rule.left -= 1
        match fault := rule.fault if rule else None:
            case Reply():
                return fault
            case Fault.DROP:
                return None
            case Fault.EMPTY:
                return Reply()
            case Fault.HANG:
                return Reply([3600.0])
            case Fault.NOT_AUDIO:
                return Reply(Reply.error(500, "the model is not loaded").body)
            case Fault.BUSY:
                return Reply.error(503, "the queue is full")
            case Fault.ECHOES_KEY:
                return Reply.error(401, f"Invalid key: {request.headers.get('authorization')}")
        if "input" in body:
            reply = self._speaker.reply(body, fault)
        else:
            reply = token_reply(body, self.tokens, fault, cumulative=self.cumulative)
        # Beeps would fail the default check, which spares a reply that has this header.
        return replace(reply, headers={**reply.headers, "X-VoiceHub-Test-Sound": "true"})

    def close(self) -> None:
        """Stop listening, and break the open connections."""
        self._server.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
