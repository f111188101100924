"""Any server with OpenAI's speech route. It claims no checkpoint, so it is never a fallback."""

from voicehub import options as o
from voicehub.plugin import Family, RequestAlias, SpeechAdapter, speech_record

_UNVERIFIED = "VoiceHub cannot know which of these options the served model acts on."


class UnknownModel(SpeechAdapter):
    """A model with no plugin, on an Omni engine."""

    reseeds = False  # ZONOS2, Voxtral and others refuse any seed


_SAME = (
    *("api_key", "timeout", "voice", "speed", "language", "max_new_tokens", "reference_text"),
    *("initial_codec_chunk_frames", "non_streaming_mode", "x_vector_only_mode"),
)
_OMNIRT = RequestAlias(
    name="vllm-omni-speech",
    backend="vllm",
    port=8091,
    variables={"endpoint": "OMNIRT_VLLM_OMNI_SPEECH_URL", "api_key": "OMNIRT_VLLM_OMNI_API_KEY"},
    keys={
        **{key: key for key in _SAME},
        **dict.fromkeys(("model", "upstream_model", "vllm_model"), "checkpoint"),
        **dict.fromkeys(("audio", "ref_audio"), "reference_audio"),
        "ref_text": "reference_text",
        "server_url": "endpoint",
        "response_format": "format",
        "task_type": "mode",
        "instructions": "instruct",
    },
)
FAMILY = Family(
    api=1,
    model_type="openai",
    default_backend="openai",
    default_checkpoint="tts-1",
    request_aliases=(_OMNIRT,),
    records=(
        speech_record(
            "openai",
            "openai",
            "any model behind /v1/audio/speech",
            notes=_UNVERIFIED,
            options=o.schema(
                voice=o.text("A voice of the server."),
                instruct=o.INSTRUCT,
                speed=o.SPEED,
                stream_format=o.text("How `stream` receives audio.", enum=["audio", "sse"]),
            ),
        ),
        # A model that an Omni engine serves and that has no plugin: every field of that engine.
        *(
            speech_record(
                "openai",
                backend,
                "any model that has no plugin",
                notes=_UNVERIFIED,
                adapter=UnknownModel,
            )
            for backend in ("vllm", "sglang")
        ),
    ),
)
