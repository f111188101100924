"""Kokoro-82M: natural speech on a CPU, in this process."""

from voicehub import LLMBackendSupport
from voicehub import options as o
from voicehub.plugin import Family
from voicehub_kokoro.files import REPOSITORY

_LANGUAGES = (
    "Chinese",
    "English",
    "French",
    "Hindi",
    "Italian",
    "Japanese",
    "Portuguese",
    "Spanish",
)

FAMILY = Family(
    api=1,
    model_type="kokoro",
    # Not a file: one that ends in .onnx is a Piper voice.
    claims=r"(^|/|\\|--)kokoro(-82m[\w.-]*)?(?<!\.onnx)([/\\]?$|/snapshots/)",
    default_checkpoint=REPOSITORY,
    records=(
        LLMBackendSupport(
            "kokoro",
            "native",
            ("speech",),
            "speech",
            "onnxruntime",
            f"{REPOSITORY}, or a folder like it",
            can_skip_words=False,
            options=o.schema(
                voice=o.text(
                    "A voice, af_heart by default, or a blend such as af_heart(2)+af_bella(1).",
                    maxLength=1000,
                ),
                language=o.language(_LANGUAGES),
                speed=o.number("The pace; 1 is normal.", minimum=0.5, maximum=2),
                quantized=o.flag("Use the 8-bit graph: 92 MB and not 326, but slower."),
            ),
            adapter="voicehub_kokoro.adapter:Kokoro",
        ),
    ),
)
