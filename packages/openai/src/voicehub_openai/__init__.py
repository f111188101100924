"""Any server with OpenAI's speech route. It claims no checkpoint, so it is never a fallback."""

from voicehub import options as o
from voicehub.plugin import Family, speech_record

_UNVERIFIED = "VoiceHub cannot know which of these options the served model acts on."

FAMILY = Family(
    api=1,
    model_type="openai",
    default_backend="openai",
    default_checkpoint="tts-1",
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
            speech_record("openai", backend, "any model that has no plugin", notes=_UNVERIFIED)
            for backend in ("vllm", "sglang")
        ),
    ),
)
