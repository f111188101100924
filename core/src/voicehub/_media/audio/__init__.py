"""WAV and PCM as they arrive, reference clips and output files. Plugins add other formats."""

from voicehub._plugins.hooks import first_result_spec
from voicehub._types import Audio


@first_result_spec
def voicehub_decode_audio(data: bytes, max_seconds: float) -> Audio | None:
    """Decode a file that soundfile cannot, stopping soon after `max_seconds`; else None."""


@first_result_spec
def voicehub_encode_audio(audio: Audio, suffix: str) -> bytes | None:
    """Encode a whole file in the format of `suffix` (such as ".m4a"); else None."""
