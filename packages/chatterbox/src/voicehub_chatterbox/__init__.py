"""Chatterbox, which clones a voice from a clip with no transcript, and watermarks its speech."""

from voicehub import options as o
from voicehub.plugin import Family, speech_record

_LANGUAGES = (
    *("Arabic", "Chinese", "Danish", "Dutch", "English", "Finnish", "French", "German", "Greek"),
    *("Hebrew", "Hindi", "Italian", "Japanese", "Korean", "Malay", "Norwegian", "Polish"),
    *("Portuguese", "Russian", "Spanish", "Swahili", "Swedish", "Turkish"),
)
_OPTIONS = o.schema(
    language=o.language(_LANGUAGES),
    reference_audio=o.REFERENCE_AUDIO,
    exaggeration=o.number("How much emotion; 0.5 is neutral. Not on Turbo.", minimum=0, maximum=2),
    cfg_weight=o.number("Guidance; under 0.5 is slower. Not on Turbo.", minimum=0, maximum=1),
    speed=o.SPEED,
    seed=o.SEED,
    max_new_tokens=o.budget(maximum=4000, default=1000),
    # At 0, the makers' code divides by it, or on Turbo ignores it.
    temperature=o.number("Higher gives more variety.", minimum=0.05, maximum=5),
    top_p=o.sampling()["top_p"],
    top_k=o.integer("Sample among this many tokens; 0 or -1 for all. Turbo only.", minimum=-1),
    min_p=o.number(
        "Drop tokens under this share of the likeliest. Not on Turbo.", minimum=0, maximum=1
    ),
    repetition_penalty=o.REPETITION_PENALTY,
)

FAMILY = Family(
    api=1,
    model_type="chatterbox",
    claims=r"chatterbox",
    default_checkpoint="ResembleAI/chatterbox",
    blockers=dict.fromkeys(
        ("vllm", "sglang"), "it is prompted with embeddings and needs classifier-free guidance"
    ),
    records=(
        speech_record(
            "chatterbox",
            "native",
            "Chatterbox English, multilingual or Turbo",
            options=_OPTIONS,
            adapter="voicehub_chatterbox.adapter:Chatterbox",
            extra="chatterbox-native",
            extra_modules=("voicehub_native", "chatterbox"),
        ),
    ),
)
