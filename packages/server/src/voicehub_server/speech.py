"""A request for speech, and the parts in which its audio is delivered."""

from collections.abc import AsyncIterable, Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from voicehub import Word

#: The most audio in one event or WebSocket message, since clients limit the size of both.
_MESSAGE_BYTES = 24000


@dataclass(frozen=True)
class Speech:
    """What to say, and in which format.

    The gateway checks the text, names, speed and options, so they may come straight from a caller.

    Attributes:
        text: The whole text, or its pieces as they arrive.
        model: A name that `/v1/audio/speech` takes. None is the default model.
        voice: Likewise, a voice.
        options: The family's options. A value of None or "" is unset.
        speed: From 0.25 to 4, at the same pitch. It multiplies the voice's own.
        format: `mp3`, `opus`, `aac`, `flac`, `wav`, `pcm`, `ulaw` or `alaw`.
        sample_rate: By default 24000 for `pcm`, 8000 for the last two, and otherwise the model's.
        delivery: `audio` streams the bytes, `sse` streams them as server-sent events, and `whole`
            sends one finished file.
        headers: Added to an HTTP response, replacing any of the same name.
        field_names: The caller's name for each option that the route renamed, for error messages.
        bit_rate: In bits a second, for a lossy format.
        warnings: The route's own, as for a setting that it ignored. They precede the model's.
        optional: Those of `options` that a model may speak without, each with the warning to give
            then, or "". One in the model's `ignore_options` is always left out. Both kinds of
            warning are also logged, once each.
        volume: It multiplies the samples.
    """

    text: str | AsyncIterable[str]
    model: str | None = None
    voice: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    speed: float = 1
    format: str = "mp3"
    sample_rate: int | None = None
    delivery: Literal["audio", "sse", "whole"] = "audio"
    headers: Mapping[str, str] = field(default_factory=dict)
    field_names: Mapping[str, str] = field(default_factory=dict)
    bit_rate: int | None = None
    warnings: Sequence[str] = ()
    optional: Mapping[str, str] = field(default_factory=dict)
    volume: float = 1


@dataclass(frozen=True, kw_only=True, slots=True)
class Part:
    """Some of a speech's encoded audio. The `data` of all parts, joined, is one file.

    Attributes:
        data: The bytes. They may be empty only in the last part, or in a later one with `words`.
        seconds: How long they play.
        media_type: The file's.
        sample_rate: The file's. It may be None only in a speech with no audio.
        first: Whether this part holds the first audio.
        last: Whether the speech is complete. One that fails has no last part.
        metadata: As `TTSOutput.metadata`, for the speech so far. Its `warnings` are safe to show,
            its `model` names the served model that began the speech, and its `characters` are
            those that a quota counts. With a cache, its `cache` is `hit` or `miss`.
        words: With the option `word_timings`, those that no earlier part had. Their times are in
            the whole file, at its `speed`, and may lie before or after this part.
        pieces: Likewise, each piece of the text that is known to be complete, as one
            `Word`. That is when the next begins or the speech ends. They need no option.
        begun_to: Where in the text the last piece that has any audio ends.
    """

    data: bytes
    seconds: float
    media_type: str
    sample_rate: int | None
    first: bool
    last: bool
    metadata: Mapping[str, Any]
    words: tuple[Word, ...] = ()
    pieces: tuple[Word, ...] = ()
    begun_to: int = 0

    def messages(self) -> list[bytes]:
        """`data`, cut into pieces that are small enough for an event or a WebSocket message."""
        starts = range(0, len(self.data), _MESSAGE_BYTES)
        return [self.data[start : start + _MESSAGE_BYTES] for start in starts]

    def words_as_json(self) -> list[dict[str, Any]]:
        """`words`, as the gateway's events hold them."""
        return [
            {"text": w.text, "span": w.span, "start": round(w.start, 3), "end": round(w.end, 3)}
            for w in self.words
        ]


#: Receives each part in turn. The speech waits for it, which slows the engine to the caller's pace.
Listener = Callable[[Part], Awaitable[None]]
