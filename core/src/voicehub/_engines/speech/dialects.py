"""How the engines differ on the one route that they share."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from voicehub._media.audio.clip import ClipLimits

#: Both Omni engines store only clips within these limits.
STORED_VOICE_LIMITS = ClipLimits(min_seconds=1, max_seconds=30, max_bytes=10 * 2**20)


@dataclass(frozen=True)
class Dialect:
    engine: str
    clip_limits: ClipLimits = field(default_factory=ClipLimits)
    #: Options that are read only inside `extra_params`.
    nested: tuple[str, ...] = ()
    #: The fields that ask for each `stream_format`. The first is the default.
    stream_fields: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    streams_speed: bool = True
    #: The `top_k` that turns it off, where 0 does not.
    top_k_off: int = 0
    #: Whether a raw stream's finish reason can be asked for afterwards.
    keeps_outcomes: bool = False
    #: Whether a WebSocket session states its true rate, and mixes down to mono.
    websocket_format_known: bool = True
    #: Fields that a WebSocket session drops.
    websocket_drops: tuple[str, ...] = ()
    #: Finds where a WebSocket session would make two requests of one text.
    websocket_cuts: str | None = None
    install: tuple[str, ...] = ()
    launch: str | None = None


DIALECTS = {
    "vllm": Dialect(
        "vLLM-Omni",
        clip_limits=ClipLimits(min_seconds=1, max_seconds=30),
        nested=("temperature", "top_p", "top_k"),
        # Only a WAV header tells this engine's rate and channels.
        stream_fields={
            "sse": {"stream": True, "stream_format": "sse", "response_format": "wav"},
            "audio": {"stream": True, "stream_format": "audio", "response_format": "wav"},
        },
        streams_speed=False,
        websocket_format_known=False,
        websocket_drops=(
            *("extra_params", "sample_rate"),
            *("ref_audio_2", "ambient_sound", "duration_seconds"),
        ),
        install=("uv pip install vllm==0.30.0 vllm-omni==0.30.0",),
        launch="vllm serve {checkpoint} --omni --host {host} --port {port}",
    ),
    "sglang": Dialect(
        "SGLang-Omni",
        clip_limits=ClipLimits(max_bytes=10 * 2**20),
        stream_fields={
            "sse": {"stream": True, "stream_format": "sse", "response_format": "pcm"},
            "audio": {"stream": True, "stream_format": "audio", "response_format": "pcm"},
        },
        top_k_off=-1,
        keeps_outcomes=True,
        websocket_cuts=r"[.!?。！？][^\w.!?。！？]*\w",
        install=("uv pip install sglang-omni==0.1.9",),
        launch="sgl-omni serve --model-path {checkpoint} --host {host} --port {port}",
    ),
}

#: OpenAI's own convention: the body is sent as it is made, with no flag.
PLAIN = Dialect("OpenAI speech API", stream_fields={"audio": {}, "sse": {"stream_format": "sse"}})
