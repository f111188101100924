"""What holds for IndexTTS-2 on either backend."""

from typing import Any

from voicehub.plugin import Adapter
from voicehub_indextts.options import ignored, implied

SAMPLE_RATE = 22050
#: What the PCM service resamples to, unless it is set otherwise.
SERVICE_RATE = 16000
#: The model makes codes, which are stretched to mel frames, which the vocoder makes samples of.
FRAMES_PER_CODE = 1.72
SAMPLES_PER_FRAME = 256


class IndexTTS(Adapter):
    refused_checkpoints = r"tts[-_]?v?[12][._]5"
    # The model keeps the current request's prompt in itself, so two at once corrupt each other.
    concurrency, exclusive = 1, True

    def check(self, options: dict[str, Any]) -> None:
        service = self.target.config.endpoint is not None
        for name, reason in ignored(options, service=service).items():
            self.refuse(f"would ignore {name} {reason}.")
        options |= implied(options, service=service)
