"""The constants and option rules that IndexTTS-2's backends share."""

import re
from typing import Any

from voicehub.plugin import Adapter, Target
from voicehub_indextts.options import ignored, implied

CHECKPOINT = "IndexTeam/IndexTTS-2"
#: Finds the version that only vLLM-Omni serves, in a checkpoint's name.
VERSION_2_5 = r"tts[-_]?v?2[._]5"
SAMPLE_RATE = 22050
#: With this much text in a request, even slow speech fits the token budget of 30 s.
PIECE_CHARS = 200
#: The default output rate of OmniRT's PCM service.
SERVICE_RATE = 16000
#: The GPT generates speech codes. Each becomes 1.72 mel frames, and each frame 256 samples.
FRAMES_PER_CODE = 1.72
SAMPLES_PER_FRAME = 256


class IndexTTS(Adapter):
    """The base of the adapters that run the makers' own code."""

    refused_checkpoints = r"tts[-_]?v?1[._]5"
    # The model caches the current request's speaker prompt, so concurrent requests corrupt it.
    concurrency, exclusive = 1, True

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        if re.search(rf"{VERSION_2_5}[^/\\]*[/\\]?$", target.checkpoint, re.IGNORECASE):
            self.refuse(f"serves IndexTTS-2, and not {target.checkpoint}. Use the backend vllm.")

    def check(self, options: dict[str, Any]) -> None:
        """Refuse an option that would have no effect, and add those that the others imply."""
        service = self.target.config.endpoint is not None
        for name, reason in ignored(options, service=service).items():
            if not self.is_default(name, options[name]):
                self.refuse(f"would ignore {name} {reason}.")
        if sum(options.get("emo_vector", ())) * options.get("emo_alpha", 1) > 1.001:
            self.warn("may lose the speaker's voice when emo_vector adds up to more than 1.")
        options |= implied(options, service=service)

    def is_default(self, name: str, value: Any) -> bool:
        """Whether an option is this process's own setting, which a call may leave unused."""
        return False
