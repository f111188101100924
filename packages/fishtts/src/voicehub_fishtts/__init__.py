"""Fish Speech S2 Pro."""

from voicehub import options as o
from voicehub.plugin import Family, speech_record

_COMMON = {
    "voice": o.VOICE,
    "reference_audio": o.REFERENCE_AUDIO,
    "reference_text": o.REFERENCE_TEXT,
    "speed": o.SPEED,
    "seed": o.SEED,
    **o.sampling(temperature=1.0, top_p=0.9, top_k=30),
    "stream_format": o.STREAM_FORMAT,
}

_OPTIONS = {
    "vllm": _COMMON | {"max_new_tokens": o.budget(maximum=4096, default=1024)},
    "sglang": _COMMON
    | {
        "max_new_tokens": o.budget(default=1024),
        "top_k": _COMMON["top_k"] | {"maximum": 30},
        "repetition_penalty": o.REPETITION_PENALTY,
        "references": {
            "description": "Several recordings, each as {audio, text}.",
            "type": "array",
            "items": o.schema(audio=o.REFERENCE_AUDIO, text=o.REFERENCE_TEXT)
            | {"required": ["audio"]},
            "minItems": 1,
            "maxItems": 16,
        },
    },
}

FAMILY = Family(
    api=1,
    model_type="fishtts",
    # The makers publish other models too. A folder or a fine-tune may be named after them.
    claims=r"s2-?pro|^(?!fishaudio/|.*drama[-_]?\d).*fishaudio|fishaudio/.*(speech-1|s1-mini)",
    default_checkpoint="fishaudio/s2-pro",
    records=tuple(
        speech_record(
            "fishtts",
            backend,
            "fishaudio/s2-pro",
            reference_format="references" if backend == "sglang" else "flat",
            options=o.schema(**options),
            adapter="voicehub_fishtts.adapter:FishSpeech",
            native_only_options=(
                "chunk_length",
                "iterative_prompt",
                "num_samples",
                "reference_codes",
            ),
        )
        for backend, options in _OPTIONS.items()
    ),
)
