"""VibeVoice, which speaks a script in up to four cloned voices."""

from voicehub import options as o
from voicehub.plugin import Family, speech_record

CHECKPOINT = "vibevoice/VibeVoice-1.5B-hf"

OPTIONS = o.schema(
    reference_audio=o.clip("A recording of the only speaker."),
    prompt_audios={
        "type": "array",
        "description": "A recording for [S1], [S2]...",
        "items": o.REFERENCE_AUDIO,
        "minItems": 1,
        "maxItems": 4,
    },
    speed=o.SPEED,
    seed=o.SEED,
    guidance_scale=o.number("How strictly to follow the text and voice.", minimum=0, default=1.3),
    num_inference_steps=o.integer("Diffusion steps.", minimum=1, maximum=100, default=10),
    max_new_tokens=o.budget(maximum=20000),
)

FAMILY = Family(
    api=1,
    model_type="vibevoice",
    claims=r"vibe[-_]?voice(?!.*(asr|realtime|tokenizer))",
    default_checkpoint=CHECKPOINT,
    blockers=dict.fromkeys(("vllm", "sglang"), "its hidden states drive a diffusion head"),
    records=(
        speech_record(
            "vibevoice",
            "native",
            CHECKPOINT,
            notes="It cannot stream, so streams arrive piece by piece.",
            options=OPTIONS,
            adapter="voicehub_vibevoice.adapter:VibeVoice",
            extra="vibevoice-native",
            extra_modules=("voicehub_native", "transformers", "diffusers"),
        ),
    ),
)
