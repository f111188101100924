"""Pocket TTS, a small model that streams and clones on a CPU."""

from voicehub import options as o
from voicehub.plugin import Family, speech_record

#: The weights that need no login, and those that clone, whose terms must be accepted.
OPEN, GATED = "kyutai/pocket-tts-without-voice-cloning", "kyutai/pocket-tts"

OPTIONS = o.schema(
    voice=o.text("A stock voice, such as alba."),
    reference_audio=o.REFERENCE_AUDIO,
    speed=o.SPEED,
    seed=o.SEED,
    temperature=o.number("Higher gives more variety.", minimum=0),
    noise_clamp=o.number("Bounds the noise that each frame starts from.", minimum=0.01),
    num_inference_steps=o.integer("Flow steps for each frame.", minimum=1, maximum=100),
    eos_threshold=o.number("Higher makes it slower to stop.", minimum=-100, maximum=100),
    frames_after_eos=o.integer("Frames of 80 ms to add at the end.", minimum=0, maximum=25),
    max_new_tokens=o.budget(maximum=4000),
)

FAMILY = Family(
    api=1,
    model_type="pockettts",
    claims=r"pocket[-_]?tts",
    default_checkpoint=OPEN,
    records=(
        speech_record(
            "pockettts",
            "native",
            GATED,
            notes=f"It runs on a CPU. Only {GATED} clones, once its terms are accepted.",
            options=OPTIONS,
            adapter="voicehub_pockettts.adapter:PocketTTS",
            extra="pockettts-native",
            extra_modules=("voicehub_native", "pocket_tts"),
        ),
    ),
)
