"""The contract between the core and a family's request adapter.

Adapters contain no `async` and open no HTTP connection. They describe requests and decode
replies; hosts, credentials, limits, retries and cancellation stay in the core.
"""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NoReturn, Protocol, TypeAlias, TypeVar

from voicehub.errors import LLMBackendCompatibilityError, LLMBackendRequestError, VoiceHubWarning

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from voicehub._config.backend import LLMBackendConfig
    from voicehub._registry.records import LLMBackendSupport
    from voicehub._tokens.request import LanguageModel

T = TypeVar("T")
Samples: TypeAlias = "NDArray[np.float32]"
Options: TypeAlias = Mapping[str, Any]


@dataclass(frozen=True)
class Audio:
    """Some of a reply's sound: mono float32 samples."""

    samples: Samples
    sample_rate: int


@dataclass(frozen=True)
class Report:
    """What an engine says about a take, as far as it says anything."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    #: The sign that the speech was cut short, in words for an error message.
    truncated: str | None = None
    #: Of the output tokens, those that were codes for the codec.
    audio_tokens: int | None = None
    #: Added to the output's metadata.
    details: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class ClipLimits:
    """What an engine takes as a reference clip."""

    min_seconds: float = 0
    max_seconds: float = 600
    max_bytes: int = 64 * 2**20
    min_sample_rate: int = 8000
    #: Whether the engine fetches an HTTP(S) URL. VoiceHub never does.
    urls: bool = True


@dataclass(frozen=True)
class Clip:
    """A reference clip that is ready to send."""

    #: A data URL of `wav`, or the caller's HTTP(S) URL, which only the engine fetches.
    url: str
    #: Mono 16-bit WAV. None for an HTTP(S) URL.
    wav: bytes | None = None

    def samples(self, sample_rate: int) -> Samples:
        """The sound at this rate, for a codec in this process."""
        if self.wav is None:
            raise LLMBackendCompatibilityError("This model needs a local clip: no URL is fetched.")
        from voicehub._audio.clips import decode_clip
        from voicehub._audio.pcm import resample

        return resample(decode_clip(self.wav, ClipLimits.max_seconds), sample_rate).samples

    def __repr__(self) -> str:
        return f"Clip({len(self.wav)} bytes)" if self.wav else "Clip(remote)"


class End:
    """The end of a take, however it comes. It lets blocking code stop when nobody is waiting."""

    def __init__(self) -> None:
        self.reached = False
        self._callbacks: list[Callable[[], object]] = []

    def then(self, callback: Callable[[], object]) -> None:
        """Call this once at the end, or now if that has passed. It must not block."""
        self._callbacks.append(callback)
        if self.reached:
            self.reach()

    def reach(self) -> None:
        self.reached = True
        while True:
            try:
                callback = self._callbacks.pop()
            except IndexError:
                return
            callback()


@dataclass(frozen=True)
class Job:
    """One piece of text to speak."""

    text: str
    #: Validated, under their canonical names. Reference clips are `Clip`s.
    options: Options
    #: Whether the caller wants audio as it is made.
    stream: bool = False
    end: End = field(default_factory=End, compare=False, repr=False)


@dataclass(frozen=True)
class Query:
    """One HTTP call that answers with JSON, described but not made."""

    path: str
    method: str = "GET"
    json: Mapping[str, Any] | None = None
    form: Mapping[str, Any] | None = None
    #: Multipart files, as (field, (file name, content, media type)).
    files: Sequence[tuple[str, tuple[str, bytes, str]]] = ()


class Decoder(Protocol):
    """Turns one reply into events, without I/O and whatever the size of the reads."""

    def feed(self, data: bytes, /) -> Iterable[Event]: ...

    def finish(self) -> Iterable[Event]:
        """Drain what is held back. Raise `LLMBackendRequestError` if the reply was cut."""


@dataclass(frozen=True, kw_only=True)
class Exchange(Query):
    """One HTTP call that answers with speech, described but not made."""

    method: str = "POST"
    #: Given the headers of a successful reply (names in lower case), returns its decoder.
    reader: Callable[[Mapping[str, str]], Decoder]
    #: False for a reply that comes all at once, so it is checked before any is handed over.
    streamed: bool = False
    #: Seconds to wait before it is made, as when polling.
    delay: float = 0


@dataclass(frozen=True)
class Conversation:
    """One WebSocket session: send `messages` as JSON, then `receive` until it gives None."""

    path: str
    messages: Sequence[Mapping[str, Any]]
    receive: Callable[[str | bytes], Iterable[Audio | Report] | None]


#: A decoder may end with another `Exchange`, which the core then makes as part of the same take.
Event: TypeAlias = Audio | Report | Exchange
#: A result, or a generator that yields queries, is sent their JSON answers and returns it.
Flow: TypeAlias = T | Generator[Query, Any, T]


@dataclass(frozen=True)
class EngineInfo:
    """What answered at an endpoint."""

    #: Empty if the plugin has no way to ask.
    engine: str
    models: tuple[str, ...] = ()
    #: Ways in which it does not match the model's settings.
    problems: tuple[str, ...] = ()
    #: The backend that this engine is, if it is a known one.
    backend: str | None = None


@dataclass(frozen=True)
class Target:
    """What an adapter is built for."""

    checkpoint: str
    support: LLMBackendSupport
    config: LLMBackendConfig
    device: str = "auto"
    #: Where to read the checkpoint: a folder's absolute path, or else its name.
    location: str = ""
    #: A token family's `codec_name_or_path`, likewise.
    codec: str | None = None
    #: A token family's language model, on the native backend.
    language_model: LanguageModel | None = None


class Adapter:
    """One family on one backend. Built once per model, and shared by all of its requests.

    Only `start` must be written. Only `load`, `list_voices`, `probe` and generators may block.
    """

    #: The rate that the family is known to speak at. A reply's own rate always wins.
    sample_rate: int | None = None
    clip_limits = ClipLimits()
    #: A regular expression for the names of related checkpoints that this pairing cannot serve.
    refused_checkpoints: str | None = None
    #: How many pieces of one call are made at once, unless the caller says.
    concurrency = 4
    #: Whether two requests at once would spoil each other. All of a model's calls then take turns.
    exclusive = False
    #: Whether `confirm`, `start` and its decoders do heavy work, and so need a worker thread.
    computes = False
    #: Whether line breaks mean something to the model. If not, they are sent as spaces.
    keeps_line_breaks = False
    #: Marks a change of speaker. A piece that starts inside a turn is given the turn's tag.
    turn_tag: re.Pattern[str] | None = None
    #: Voices that are known to exist, so that the engine need not be asked about them.
    preset_voices: Sequence[str] = ()
    #: Whether to refuse a `voice` that neither `preset_voices` nor `list_voices` names.
    checks_voice = False
    #: Whether `hold_voice` can keep an invented voice. If not, long text gets a warning.
    holds_voice = False

    def __init__(self, target: Target) -> None:
        """Refuse a checkpoint here if the backend cannot serve it. Contact nothing."""
        self.target = target
        name = target.checkpoint.replace("\\", "/").rstrip("/").rpartition("/")[2]
        if self.refused_checkpoints and re.search(self.refused_checkpoints, name, re.IGNORECASE):
            self.refuse(f"serves {target.support.checkpoint_family}, and not {target.checkpoint}.")

    def load(self, options: Options) -> None:
        """Do slow set-up, once. `options` are those of the first call, if one caused it."""

    def check(self, options: dict[str, Any]) -> None:
        """Apply the rules that a schema cannot state. May complete `options` in place."""

    def confirm(self, options: Options) -> Flow[None]:
        """Apply the rules that need an answer from the engine, before a call's first request."""
        return None

    def check_text(self, text: str, options: Options) -> None:
        """Refuse text that the engine would refuse or misread."""

    def start(self, job: Job) -> Exchange | Conversation | Generator[Audio | Report, None, None]:
        """Describe the request for `job`, or be a blocking generator that speaks it."""
        raise NotImplementedError

    def diagnose(self, error: LLMBackendRequestError) -> LLMBackendRequestError:
        """What a failed take's error really is. Its class and `retry_after` decide what follows."""
        return error

    def piece_chars(self, options: Options) -> int | None:
        """The most text for one request; None if this call's text must not be split."""
        return 300

    def max_seconds(self, job: Job) -> float | None:
        """The runaway bound, when the options set the length. None: judge by the text."""
        return None

    def needs_text(self, options: Options) -> bool:
        """False when the options alone say what to make, as for a sound effect."""
        return True

    def invents_voice(self, options: Options) -> bool:
        """Whether each request with these options makes up a voice of its own."""
        return False

    def hold_voice(self, options: Options, take: Clip, text: str) -> Options:
        """The options for later pieces, so that they clone the voice of the first take."""
        return {**options, "reference_audio": take, "reference_text": text}

    def list_voices(self) -> Flow[list[str]]:
        """The names that the `voice` option takes."""
        return list(self.preset_voices)

    def upload_voice(
        self,
        name: str,
        clip: Clip,
        *,
        consent: str,
        transcript: str | None,
        description: str | None,
    ) -> Flow[None]:
        """Store a voice on the engine."""
        self.refuse("has no stored voices.")

    def delete_voice(self, name: str) -> Flow[None]:
        """Remove a stored voice from the engine."""
        self.refuse("has no stored voices.")

    def probe(self) -> Flow[EngineInfo]:
        """Find out what is serving, and whether it matches. By default, nothing is asked."""
        if self.target.config.endpoint:
            return EngineInfo("")
        return EngineInfo(self.target.support.engine, (self.target.checkpoint,))

    def launch_command(self) -> str | None:
        """The shell command that starts the right engine for this checkpoint."""
        return None

    def close(self) -> None:
        """Release connections of the adapter's own. It may be used again afterwards."""

    def warn(self, reason: str) -> None:
        """Say that the speech may not sound as meant. `reason` is worded as for `refuse`."""
        warnings.warn(f"{self.target.support.label} {reason}", VoiceHubWarning, stacklevel=2)

    def refuse(self, reason: str) -> NoReturn:
        """Raise a compatibility error. `reason` continues "<family> on <engine> "."""
        raise LLMBackendCompatibilityError(f"{self.target.support.label} {reason}")
