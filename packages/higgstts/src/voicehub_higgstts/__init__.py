"""Higgs Audio v2."""

import re
from typing import Any

from voicehub import options as o
from voicehub.plugin import Family, Options, SpeechAdapter, Target, speech_record

# The engine draws audio codes with these values, whatever a request says.
_FIXED_SAMPLING = {"temperature": 1.0, "top_p": 0.95, "top_k": 50}
# What follows "higgs" in the name of a later generation. "3B" is a size.
_LATER = r"[-_]?(audio|tts)?[-_]?v?3(?![b\d])"


class HiggsAudio(SpeechAdapter):
    sample_rate = 24000
    checks_voice = True
    holds_voice = True
    needs_transcript = True

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        if re.search(rf"higgs{_LATER}[^/\\]*[/\\]?$", target.checkpoint, re.IGNORECASE):
            self.refuse(
                f"serves Higgs Audio v2. For {target.checkpoint}, use higgstts3 (an extra)."
            )

    def check(self, options: dict[str, Any]) -> None:
        super().check(options)
        if self.backend == "native":
            return
        if any(options.get(name, value) != value for name, value in _FIXED_SAMPLING.items()):
            self.warn("applies sampling options to the text stream only; the audio's are fixed.")
        if "seed" in options:
            self.warn("does not seed its audio sampler, so takes will differ.")

    def check_text(self, text: str, options: Options) -> None:
        if tag := re.search(r"\[SPEAKER\d+\]", text, re.IGNORECASE):
            self.refuse(f"has one speaker only. Remove the tag {tag[0]}.")


FAMILY = Family(
    api=1,
    model_type="higgstts",
    aliases=("higgs",),
    claims=f"higgs(?!{_LATER}|-llama|.*tokenizer$)",
    default_checkpoint="bosonai/higgs-audio-v2-generation-3B-base",
    blockers={"sglang": "SGLang-Omni serves Higgs Audio v3 only, whose family is higgstts3"},
    records=(
        speech_record(
            "higgstts",
            "vllm",
            "Higgs Audio v2 3B",
            options=o.schema(
                voice=o.VOICE,
                reference_audio=o.REFERENCE_AUDIO,
                reference_text=o.REFERENCE_TEXT,
                speed=o.number("The pace; 1 is normal, and the engine has no other.", enum=[1]),
                seed=o.SEED,
                max_new_tokens=o.budget(default=1024),
                **o.sampling(**_FIXED_SAMPLING),
                stream_format=o.STREAM_FORMAT,
            ),
            adapter=HiggsAudio,
            native_only_options=(
                *("force_audio_gen", "ras_win_len", "ras_win_max_num_repeat"),
                *("scene_prompt", "system_prompt"),
            ),
        ),
        speech_record(
            "higgstts",
            "native",
            "Higgs Audio v2 3B",
            options=o.schema(
                reference_audio=o.REFERENCE_AUDIO,
                reference_text=o.REFERENCE_TEXT,
                speed=o.SPEED,
                seed=o.SEED,
                max_new_tokens=o.budget(maximum=8192, default=1024),
                **o.sampling(**_FIXED_SAMPLING),
                system_prompt=o.text("The task.", default="Generate audio following instruction."),
                scene_prompt=o.text("Where and how it is recorded: 'A quiet room.'"),
                ras_win_len=o.integer(
                    "How many recent codes to search for repeats; 0 for none.", minimum=0, default=7
                ),
                ras_win_max_num_repeat=o.integer(
                    "A code with this many repeats is drawn again.", minimum=1, default=2
                ),
            ),
            adapter="voicehub_higgstts.native:Native",
            extra="higgstts-native",
            extra_modules=("voicehub_native", "transformers", "torchaudio"),
        ),
    ),
)
