"""What passes between the core and an adapter: jobs, described requests and their events."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeAlias, TypeVar

from voicehub._types import Audio, Options, Word

T = TypeVar("T")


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


class End:
    """Signals that a take is over: finished, failed or cancelled. Blocking code can then stop."""

    def __init__(self) -> None:
        self.reached = False
        self._callbacks: list[Callable[[], object]] = []

    def then(self, callback: Callable[[], object]) -> None:
        """Run `callback` once at the end, after a success too. It must not block."""
        self._callbacks.append(callback)
        if self.reached:
            self.reach()

    def reach(self) -> None:
        """Mark the end, and run the callbacks. The core calls this."""
        self.reached = True
        with ExitStack() as stack, suppress(IndexError):  # the stack runs all, even if one raises
            while True:
                stack.callback(self._callbacks.pop(0))  # another thread may be popping too


@dataclass(frozen=True)
class Job:
    """One piece of text to speak."""

    text: str
    #: Validated, under their canonical names. Reference clips are `Clip`s.
    options: Options
    #: Whether the caller wants audio as it is made.
    stream: bool = False
    end: End = field(default_factory=End, compare=False, repr=False)
    #: Whether to give `Word`s too: spans of `text`, timed from the start of the take.
    word_timings: bool = False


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

    def feed(self, data: bytes, /) -> Iterable[Event]:
        """The events that these bytes complete."""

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
    receive: Callable[[str | bytes], Iterable[Audio | Word | Report] | None]


Event: TypeAlias = Audio | Word | Report | Exchange
"""What a decoder gives. It may end with an `Exchange`, which is made as part of the same take."""
Flow: TypeAlias = T | Generator[Query, Any, T]
"""A result, or a generator that yields queries, is sent their JSON answers and returns it."""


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
