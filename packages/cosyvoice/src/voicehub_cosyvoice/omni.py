"""CosyVoice3 on the two Omni engines."""

from dataclasses import replace
from typing import Any

from voicehub.plugin import SpeechAdapter, Target


class CosyVoice(SpeechAdapter):
    sample_rate = 24000
    checks_voice = True
    refused_checkpoints = r"cosyvoice[-_]?(2|300m)"

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        # SGLang-Omni accepts an upload, and then cannot speak with it.
        self.needs_transcript = self.stores_voices = self.backend == "vllm"
        self.clip_limits = replace(self.clip_limits, max_seconds=30, min_sample_rate=16000)
        self.launch_flags = "--trust-remote-code" if self.backend == "vllm" else ""

    def check(self, options: dict[str, Any]) -> None:
        super().check(options)
        if "reference_audio" not in options and "voice" not in options:
            self.refuse("needs reference_audio: the model has no voice of its own.")
        if "instruct" in options and "reference_text" in options:
            self.refuse("takes instruct or reference_text, not both.")
