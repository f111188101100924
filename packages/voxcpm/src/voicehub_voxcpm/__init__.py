"""VoxCPM2."""

from typing import Any

from voicehub import options as o
from voicehub.plugin import Clip, Family, Options, SpeechAdapter, speech_record

CHECKPOINT = "openbmb/VoxCPM2"


class VoxCPM(SpeechAdapter):
    sample_rate = 48000
    token_ceiling = 1999  # the model forces a stop at 2000 steps
    checks_voice = True
    holds_voice = True
    refused_checkpoints = r"voxcpm[-_]?(1|0\.5)"

    def check(self, options: dict[str, Any]) -> None:
        super().check(options)
        if {"temperature", "top_p", "top_k"} & set(options):
            self.warn("applies sampling options only to the decision to stop, not to the sound.")

    def hold_voice(self, options: Options, take: Clip, text: str) -> Options:
        # No transcript: the text may open with a "(description)", which was not spoken.
        return {**options, "reference_audio": take}


FAMILY = Family(
    api=1,
    model_type="voxcpm",
    claims=r"vox[-_]?cpm",
    default_checkpoint=CHECKPOINT,
    records=(
        speech_record(
            "voxcpm",
            "vllm",
            CHECKPOINT,
            options=o.schema(
                voice=o.VOICE,
                reference_audio=o.REFERENCE_AUDIO,
                reference_text=o.text("The words of the recording, to continue from it."),
                speed=o.SPEED,
                seed=o.SEED,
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
    ),
)
