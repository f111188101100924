"""The client of OmniRT's PCM service."""

import shlex
from collections.abc import Generator, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from voicehub import CutReplyError, LLMBackendRequestError
from voicehub.plugin import (
    Audio,
    EngineInfo,
    Event,
    Exchange,
    Job,
    Options,
    Query,
    Report,
    Target,
    read_speech,
)
from voicehub_indextts.model import (
    FRAMES_PER_CODE,
    PIECE_CHARS,
    SAMPLE_RATE,
    SAMPLES_PER_FRAME,
    SERVICE_RATE,
    IndexTTS,
)

Status = Mapping[str, Any]

_SPEAKER = ["voice", "prompt_audio"]
_THIS_MACHINE = ("127.0.0.1", "localhost", "::1")
_NEEDED_FILES = {"model_dir": "model folder", "cfg_path": "config.yaml", "prompt_audio": "clip"}
# A lower bound for the service's window hop, which a request cannot see. Its default is 96.
_LEAST_USUAL_HOP = 20


class Service(IndexTTS):
    """The adapter for OmniRT's `/v1/text2audio` routes."""

    sample_rate = SERVICE_RATE

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        if target.config.extra_body:
            self.refuse("would ignore extra_body. Each of its settings is an option.")
        self._address = urlsplit(target.config.endpoint or "")

    def piece_chars(self, options: Options) -> int:
        """The most characters in one request."""
        return PIECE_CHARS

    def start(self, job: Job) -> Exchange:
        """Describe the request for one piece, whose reply is a PCM stream."""
        options = {**self.target.support.defaults, **job.options}
        config = dict(options)
        config["max_mel_tokens"] = config.pop("max_new_tokens")
        speaker = {name: config.pop(name) for name in _SPEAKER if name in config}
        return Exchange(
            "/v1/text2audio/stream",
            json={"text": job.text, "model": "indextts", **speaker, "config": config},
            reader=partial(_Reply, options),
            streamed=True,
        )

    def diagnose(self, error: LLMBackendRequestError) -> LLMBackendRequestError:
        """Add the likely remedy to the service's terse failures."""
        if error.status_code == 503 and "is disabled" in str(error):
            error.retry_after = None
            error.args = (f"{error} Start it with OMNIRT_INDEXTTS_RUNTIME=1.",)
        elif isinstance(error, CutReplyError):
            error.args = (
                f"{error} Only the service's log says why. A clip's path may be wrong there.",
            )
        return error

    def confirm(self, options: Options) -> Generator[Query, Any, None]:
        """Check that the voice exists: the service silently replaces an unknown one."""
        if (voice := options.get("voice")) is None:
            return
        voices = self._voices((yield from _status()))
        if voices is None:
            self.warn(f"cannot confirm the voice {voice!r}, and uses its default if it has none.")
        elif voice not in voices:
            self.refuse(f"has no voice {voice!r}. It has: {', '.join(voices[:20]) or 'none'}.")

    def list_voices(self) -> Generator[Query, Any, list[str]]:
        """The voices that the status lists, or those in a local voices folder."""
        voices = self._voices((yield from _status()))
        if voices is None:
            self.refuse("has no list of voices, and its voices folder is not on this machine.")
        return voices

    def _voices(self, status: Status) -> list[str] | None:
        """The service's voices, or None if they cannot be found out from this machine."""
        if isinstance(listed := status.get("voices"), list):  # our own gateway does list them
            return [str(voice) for voice in listed]
        if not status.get("voices_dir_exists", True):
            return []
        folder = Path(str(status.get("voices_dir", "")))
        if self._address.hostname not in _THIS_MACHINE or not folder.is_absolute():
            return None
        try:
            kinds = [kind for kind in folder.iterdir() if kind.name in ("clones", "system")]
            found = [v for kind in kinds for v in kind.iterdir() if (v / "prompt.wav").is_file()]
        except OSError:  # the folder is in a container, or belongs to another user
            return None
        return sorted({voice.name for voice in found})

    def probe(self) -> Generator[Query, Any, EngineInfo]:
        """The service's device, streaming mode and rate, and the files that it lacks."""
        status = yield from _status()
        facts = [
            wording.format(status[name])
            for name, wording in [
                ("device", "device {}"),
                ("streaming_mode", "{} streaming"),
                ("sample_rate", "{} Hz"),
            ]
            if name in status
        ]
        return EngineInfo(
            f"OmniRT ({', '.join(facts)})" if facts else "OmniRT",
            (str(status["model"]),) if "model" in status else (),
            tuple(_problems(status)),
            backend="omnirt",
        )

    def launch_command(self) -> str:
        """The shell command that starts OmniRT's service for this model."""
        folder = self.target.location if Path(self.target.location).is_absolute() else "checkpoints"
        return (
            f"OMNIRT_INDEXTTS_RUNTIME=1 OMNIRT_INDEXTTS_MODEL_DIR={shlex.quote(folder)} "
            "OMNIRT_INDEXTTS_PROMPT_AUDIO=voice.wav OMNIRT_INDEXTTS_PRELOAD=1 "
            f"omnirt serve-text2audio --port {self._address.port or 9012}"
        )


def _status() -> Generator[Query, Any, Status]:
    answer = yield Query("/v1/text2audio/models")
    statuses = answer.get("statuses") if isinstance(answer, dict) else None
    for status in statuses if isinstance(statuses, list) else ():
        if isinstance(status, dict) and status.get("id") == "indextts":
            return status
    raise LLMBackendRequestError("What answers there is not a text2audio service with IndexTTS.")


def _problems(status: Status) -> list[str]:
    if status.get("reason") == "runtime_disabled":
        return ["Its IndexTTS runtime is off. Start it with OMNIRT_INDEXTTS_RUNTIME=1."]
    missing = [
        f"It cannot find its {what}. Set OMNIRT_INDEXTTS_{name.upper()} there."
        for name, what in _NEEDED_FILES.items()
        if status.get(f"{name}_exists") is False
    ]
    return missing or ([] if status.get("connected") else ["It says that it is not ready."])


class _Reply:
    """Decodes the PCM, and infers truncation from its length: the service never reports it."""

    def __init__(self, options: Options, headers: Mapping[str, str]) -> None:
        self._pcm, self._seconds = read_speech(headers), 0.0
        self._budget = options["max_new_tokens"]
        # The service rounds each window down to whole frames, which shortens a full reply.
        lost = 1 / min(options.get("token_window_hop", _LEAST_USUAL_HOP), _LEAST_USUAL_HOP)
        frames = self._budget * (FRAMES_PER_CODE - lost) - 2
        self._budget_seconds = frames * SAMPLES_PER_FRAME / SAMPLE_RATE

    def feed(self, data: bytes) -> Iterator[Event]:
        return self._counted(self._pcm.feed(data))

    def finish(self) -> Iterator[Event]:
        yield from self._counted(self._pcm.finish())
        if self._seconds and self._seconds >= self._budget_seconds:
            yield Report(truncated=f"it is as long as its budget of {self._budget} tokens")

    def _counted(self, events: Iterable[Event]) -> Iterator[Event]:
        for event in events:
            if isinstance(event, Audio):
                self._seconds += len(event.samples) / event.sample_rate
            yield event
