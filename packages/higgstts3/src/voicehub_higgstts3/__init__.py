"""Higgs Audio v3."""

import re

from voicehub import options as o
from voicehub.plugin import ClipLimits, Family, SpeechAdapter, Target, speech_record

_BUDGET = 2048
_COMMON = {
    "voice": o.VOICE,
    "reference_audio": o.REFERENCE_AUDIO,
    "reference_text": o.REFERENCE_TEXT,
    "speed": o.SPEED,
    "seed": o.SEED,
    **o.sampling(),
    "stream_format": o.STREAM_FORMAT,
}
_OPTIONS = {
    "vllm": _COMMON | {"max_new_tokens": o.budget(default=_BUDGET, maximum=4096)},
    "sglang": _COMMON
    | {
        # The engine lowers a larger budget to this, and does not say so.
        "max_new_tokens": o.budget(default=_BUDGET, maximum=_BUDGET),
        "initial_codec_chunk_frames": o.INITIAL_CHUNK,
    },
}


class HiggsAudio3(SpeechAdapter):
    sample_rate = 24000
    checks_voice = True
    holds_voice = True
    # These tags set the delivery of all that follows, so a later piece needs them again.
    turn_tag = re.compile(r"(?:<\|(?:emotion|style|prosody):(?!(?:long_)?pause)\w+\|>)+")
    refused_checkpoints = r"higgs[-_]?(audio|tts)?[-_]?v?2"

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        if self.backend == "vllm":
            self.launch_flags = "--deploy-config higgs_multimodal_qwen3.yaml --trust-remote-code"
        else:
            self.clip_limits = ClipLimits(max_seconds=100, max_bytes=self.clip_limits.max_bytes)

    def words_and_pauses(self, text: str) -> tuple[str, float]:
        return text, 0.7 * text.count("<|prosody:pause|>") + 1.5 * text.count(":long_pause|>")


FAMILY = Family(
    api=1,
    model_type="higgstts3",
    aliases=("higgs3",),
    claims=r"higgs[-_]?(audio|tts)?[-_]?v?3(?![b\d]|.*(tokenizer|stt))",  # "3B" is a size
    default_checkpoint="bosonai/higgs-audio-v3-tts-4b",
    records=tuple(
        speech_record(
            "higgstts3",
            backend,
            "Higgs Audio v3 4B",
            reference_format="references" if backend == "sglang" else "flat",
            options=o.schema(**options),
            adapter=HiggsAudio3,
        )
        for backend, options in _OPTIONS.items()
    ),
)
