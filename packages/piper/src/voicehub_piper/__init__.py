"""Piper: real speech on a CPU, in this process."""

from voicehub import LLMBackendSupport
from voicehub import options as o
from voicehub.plugin import Family

FAMILY = Family(
    api=1,
    model_type="piper",
    claims=r"piper|^[a-z]{2,3}_[a-z]{2}-\w+-(x_low|low|medium|high)$|\.onnx$",
    default_checkpoint="rhasspy/piper-voices",
    records=(
        LLMBackendSupport(
            "piper",
            "native",
            ("speech",),
            "speech",
            "piper-tts",
            "rhasspy/piper-voices, or a local .onnx voice",
            can_skip_words=False,
            options=o.schema(
                voice=o.text("A voice of the collection, such as en_US-john-medium."),
                speaker_id=o.integer("Which speaker, in a voice that has several.", minimum=0),
                speaker_name=o.text("That speaker by name, such as spike.", maxLength=100),
                language=o.language(),
                speed=o.SPEED,
                noise_scale=o.number("Variety in the sound; 0 for none.", minimum=0, maximum=2),
                noise_w_scale=o.number("Variety in the timing; 0 for none.", minimum=0, maximum=2),
            ),
            adapter="voicehub_piper.adapter:Piper",
        ),
    ),
)
