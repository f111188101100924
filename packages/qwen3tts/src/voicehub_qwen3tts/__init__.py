"""Qwen3-TTS: preset voices, voices from a description, and cloning."""

from typing import Any

from voicehub import options as o
from voicehub.plugin import Family, speech_record

_COMMON = {
    "mode": o.text("custom_voice, voice_design or voice_clone. The checkpoint sets the default."),
    "voice": o.VOICE,
    "instruct": o.text("How to speak; for voice_design, the voice itself."),
    "reference_audio": o.REFERENCE_AUDIO,
    "reference_text": o.REFERENCE_TEXT,
    "x_vector_only_mode": o.flag("Clone the timbre only, which needs no transcript."),
    "speed": o.SPEED,
    "seed": o.SEED,
    **o.sampling(),
}
_STREAMING = {"initial_codec_chunk_frames": o.INITIAL_CHUNK, "stream_format": o.STREAM_FORMAT}
# Except on SGLang-Omni, the languages are read from the checkpoint, so a fine-tune may add its own.
_LANGUAGE = o.language() | {"examples": list(o.OMNI_LANGUAGES)}
_NOT_ON_SGLANG = {
    "speaker_embedding": {
        "description": "A precomputed speaker embedding, in place of reference_audio.",
        "type": "array",
        "items": {"type": "number"},
        "minItems": 1,
        "maxItems": 8192,
    },
    "sample_rate": o.integer("The rate of the output, in Hz.", enum=[8000, 24000]),
    "non_streaming_mode": o.flag("Show the model all of a piece's text before it speaks."),
}

_OPTIONS = {
    "vllm": {
        **_COMMON,
        **_STREAMING,
        "language": _LANGUAGE,
        "instruct": _COMMON["instruct"] | {"maxLength": 500},
        "max_new_tokens": o.budget(maximum=4096),
        **_NOT_ON_SGLANG,
    },
    "sglang": {
        **_COMMON,
        **_STREAMING,
        "language": o.language(o.OMNI_LANGUAGES),
        "max_new_tokens": o.budget(),
        "repetition_penalty": o.REPETITION_PENALTY,
    },
    "native": {
        **_COMMON,
        "language": _LANGUAGE,
        "max_new_tokens": o.budget(maximum=8192, default=2048),
        "repetition_penalty": o.REPETITION_PENALTY,
        **_NOT_ON_SGLANG,
    },
}
_ON_AN_ENGINE: dict[str, Any] = {"adapter": "voicehub_qwen3tts.adapter:Qwen3TTS"}
_IN_PROCESS: dict[str, Any] = {
    "adapter": "voicehub_qwen3tts.native:Native",
    "extra": "qwen3tts-native",
    "extra_modules": ("voicehub_native", "qwen_tts"),
}

FAMILY = Family(
    api=1,
    model_type="qwen3tts",
    claims=r"qwen3[-_]?tts(?![-_]tokenizer)",
    default_checkpoint="Qwen/Qwen3-TTS-12Hz-1.7B-CustomVoice",
    records=tuple(
        speech_record(
            "qwen3tts",
            backend,
            "Qwen3-TTS Base, CustomVoice, or VoiceDesign",
            task_type_without_reference="CustomVoice",
            task_type_with_reference="Base",
            task_type_aliases={
                "base": "Base",
                "voice_clone": "Base",
                "customvoice": "CustomVoice",
                "custom_voice": "CustomVoice",
                "voicedesign": "VoiceDesign",
                "voice_design": "VoiceDesign",
            },
            options=o.schema(**options),
            **(_IN_PROCESS if backend == "native" else _ON_AN_ENGINE),
        )
        for backend, options in _OPTIONS.items()
    ),
)
