"""CosyVoice3, which always speaks in the voice of a recording."""

from voicehub import options as o
from voicehub.plugin import Family, speech_record

CHECKPOINT = "FunAudioLLM/Fun-CosyVoice3-0.5B-2512"

_COMMON = {
    "reference_audio": o.REFERENCE_AUDIO,
    "reference_text": o.REFERENCE_TEXT,
    "speed": o.SPEED,
    "seed": o.SEED,
    "stream_format": o.STREAM_FORMAT,
}

_OPTIONS = {
    "vllm": {
        "voice": o.VOICE,
        **o.sampling(temperature=1.0, top_p=0.8, top_k=25),
        "max_new_tokens": o.budget(maximum=4096, default=1024),
    },
    "sglang": {
        "instruct": o.text("How to speak, in place of reference_text."),
        **o.sampling(),
        "repetition_penalty": o.REPETITION_PENALTY,
        "max_new_tokens": o.budget(),
    },
}

FAMILY = Family(
    api=1,
    model_type="cosyvoice",
    claims=r"cosy[-_]?voice",
    default_checkpoint=CHECKPOINT,
    records=tuple(
        speech_record(
            "cosyvoice",
            backend,
            CHECKPOINT,
            options=o.schema(**_COMMON, **options),
            adapter="voicehub_cosyvoice.omni:CosyVoice",
            native_only_options=(
                "flow_steps",
                "min_new_tokens",
                "prompt_features",
                "prompt_speech_tokens",
            ),
        )
        for backend, options in _OPTIONS.items()
    ),
)
