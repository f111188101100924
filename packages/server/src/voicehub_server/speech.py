"""What a route asks the gateway to say."""

from collections.abc import AsyncIterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Speech:
    """Its text, names, speed and options are checked, so they may come straight from a caller."""

    text: str | AsyncIterable[str]
    #: Names, as `/v1/audio/speech` takes them. None is the default.
    model: str | None = None
    voice: str | None = None
    #: The family's. None means unset.
    options: Mapping[str, Any] = field(default_factory=dict)
    speed: float = 1
    format: str = "mp3"
    sample_rate: int | None = None
    #: Bytes as they are made, the same in server-sent events, or one finished file.
    delivery: Literal["audio", "sse", "whole"] = "audio"
    #: Added to the reply, in place of any of the same name.
    headers: Mapping[str, str] = field(default_factory=dict)
