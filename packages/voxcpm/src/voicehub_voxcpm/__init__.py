"""VoxCPM2."""

from typing import Any

from voicehub import options as o
from voicehub.plugin import Clip, Family, Options, SpeechAdapter, speech_record
from voicehub_text import DIRECTION

CHECKPOINT = "openbmb/VoxCPM2"

_COMMON = {
    "reference_audio": o.REFERENCE_AUDIO,
    "reference_text": o.text("The words of the recording, to continue from it."),
    "speed": o.SPEED,
    "seed": o.SEED,
}


class VoxCPM(SpeechAdapter):
    sample_rate = 48000
    token_ceiling = 1999  # the model forces a stop at 2000 steps
    checks_voice = True
    holds_voice = True
    # A parenthesis that opens a request describes the voice or the style, and is not spoken.
    turn_tag = DIRECTION
    refused_checkpoints = r"voxcpm[-_]?(1|0\.5)"
    install_commands = ("uv pip install voxcpm==2.0.3",)

    def check(self, options: dict[str, Any]) -> None:
        super().check(options)
        if {"temperature", "top_p", "top_k"} & set(options):
            self.warn("applies sampling options only to the decision to stop, not to the sound.")

    def check_text(self, text: str, options: Options) -> None:
        super().check_text(text, options)
        if "reference_text" in options and (direction := DIRECTION.match(text)):
            self.refuse(
                f"would read {direction[0][:60]!r} aloud beside reference_text. Leave out "
                "reference_text to have it followed, or its brackets to have it spoken."
            )

    def words_and_pauses(self, text: str) -> tuple[str, float]:
        return DIRECTION.sub("", text), 0

    def hold_voice(self, options: Options, take: Clip, text: str) -> Options:
        # No transcript: the text may open with a "(description)", which was not spoken.
        return {**options, "reference_audio": take}


FAMILY = Family(
    api=1,
    model_type="voxcpm",
    claims=r"vox[-_]?cpm(?![3-9])",
    default_checkpoint=CHECKPOINT,
    records=(
        speech_record(
            "voxcpm",
            "vllm",
            CHECKPOINT,
            options=o.schema(
                voice=o.VOICE,
                **_COMMON,
                max_new_tokens=o.budget(maximum=4096),
                **o.sampling(),
                stream_format=o.STREAM_FORMAT,
            ),
            adapter=VoxCPM,
            native_only_options=(
                *("cfg_value", "denoise", "inference_timesteps", "max_len", "min_len"),
                *("normalize", "retry_badcase"),
            ),
        ),
        speech_record(
            "voxcpm",
            "native",
            CHECKPOINT,
            options=o.schema(
                **_COMMON,
                max_new_tokens=o.budget(maximum=4096, default=2000),
                cfg_value=o.number("How strictly to follow the prompt.", minimum=0, default=2.0),
                # The first step changes nothing, so one alone would give noise.
                inference_timesteps=o.integer(
                    "Diffusion steps for each token.", minimum=2, maximum=100, default=10
                ),
            ),
            adapter="voicehub_voxcpm.native:Native",
            extra="voxcpm-native",
            extra_modules=("voicehub_native", "voxcpm"),
        ),
    ),
)
