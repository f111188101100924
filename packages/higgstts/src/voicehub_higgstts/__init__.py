"""Higgs Audio v2."""

import re
from typing import Any

from voicehub import options as o
from voicehub.plugin import Family, Options, SpeechAdapter, speech_record

# The engine draws audio codes with these values, whatever a request says.
_FIXED_SAMPLING = {"temperature": 1.0, "top_p": 0.95, "top_k": 50}


class HiggsAudio(SpeechAdapter):
    sample_rate = 24000
    checks_voice = True
    holds_voice = True
    needs_transcript = True
    refused_checkpoints = r"higgs[-_]?(audio|tts)?[-_]?v?3(?!b)"

    def check(self, options: dict[str, Any]) -> None:
        super().check(options)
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
    claims=r"higgs",
    default_checkpoint="bosonai/higgs-audio-v2-generation-3B-base",
    blockers={"sglang": "SGLang-Omni serves Higgs Audio v3, which is another model than v2"},
    records=(
        speech_record(
            "higgstts",
            "vllm",
            "Higgs Audio v2 3B",
            options=o.schema(
                voice=o.VOICE,
                reference_audio=o.REFERENCE_AUDIO,
                reference_text=o.REFERENCE_TEXT,
                speed=o.number("The engine has only the normal pace for this model.", enum=[1]),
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
    ),
)
