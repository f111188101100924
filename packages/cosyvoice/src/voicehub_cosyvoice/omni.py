"""CosyVoice3 on the two Omni engines."""

import re
from dataclasses import replace
from typing import Any

from voicehub.plugin import SpeechAdapter, Target


class CosyVoice(SpeechAdapter):
    sample_rate = 24000
    checks_voice = True
    refused_checkpoints = r"cosyvoice[-_]?(2|300m)"
    html_like_tags = ("<strong>", "</strong>")

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        # SGLang-Omni accepts an upload, and then cannot speak with it.
        self.needs_transcript = self.stores_voices = self.backend == "vllm"
        self.clip_limits = replace(self.clip_limits, max_seconds=30, min_sample_rate=16000)
        self.launch_flags = "--trust-remote-code" if self.backend == "vllm" else ""
        if self.backend == "sglang":
            (engine,) = self.install_commands
            self.install_commands = (
                re.sub(r"(sglang-omni)(\S+)", r"'\1[fun-cosyvoice3]\2'", engine),
                "git clone --recursive https://github.com/FunAudioLLM/CosyVoice.git",
            )

    def launch_command(self) -> str:
        # SGLang-Omni imports the makers' code, which is not packaged.
        path = "PYTHONPATH=CosyVoice:CosyVoice/third_party/Matcha-TTS "
        return f"{path if self.backend == 'sglang' else ''}{super().launch_command()}"

    def check(self, options: dict[str, Any]) -> None:
        super().check(options)
        if "reference_audio" not in options and "voice" not in options:
            self.refuse("needs reference_audio: the model has no voice of its own.")
        if "instruct" in options and "reference_text" in options:
            self.refuse("takes instruct or reference_text, not both.")
