"""Voxtral TTS. Its published weights have no encoder, so it speaks only in its own voices."""

from typing import Any

from voicehub import options as o
from voicehub.plugin import Family, Flow, Options, SpeechAdapter, Target, speech_record

_ENGLISH = ("casual_female", "casual_male", "cheerful_female", "neutral_female", "neutral_male")
_OTHERS = (
    "ar_male",
    *(
        f"{language}_{speaker}"
        for language in ("de", "es", "fr", "hi", "it", "nl", "pt")
        for speaker in ("female", "male")
    ),
)
# No seed and no sampling: the model takes the likeliest code, and SGLang-Omni refuses them.
_COMMON = {
    "voice": o.VOICE | {"default": "cheerful_female"},  # vLLM-Omni has no default of its own
    "speed": o.SPEED,
    # The text and the voice share a context of 4096 with the speech.
    "max_new_tokens": o.budget(default=1024, maximum=2048),
    "stream_format": o.STREAM_FORMAT,
}
_GUIDANCE = o.number("The strength of classifier-free guidance; usually 1.2.", minimum=0)
_OPTIONS = {"vllm": _COMMON | {"cfg_alpha": _GUIDANCE}, "sglang": _COMMON}


class Voxtral(SpeechAdapter):
    sample_rate = 24000
    checks_voice = True
    stores_voices = False
    preset_voices = _ENGLISH + _OTHERS

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        if self.backend == "vllm":
            self.launch_flags = "--deploy-config voxtral_tts.yaml"

    def fields(self, options: Options) -> dict[str, Any]:
        body = super().fields(options)
        if "voice" in body:
            body["voice"] = body["voice"].lower()  # SGLang-Omni looks it up as it is written
        if "cfg_alpha" in body:
            body["extra_params"] = {"cfg_alpha": body.pop("cfg_alpha")}
        return body

    def voice_language(self, options: Options) -> str | None:
        voice: str = options.get("voice", _ENGLISH[0]).lower()
        return "en" if voice in _ENGLISH else voice[:2] if voice in _OTHERS else None

    def list_voices(self) -> Flow[list[str]]:
        # SGLang-Omni lists only stored voices, which this model cannot speak with.
        return list(self.preset_voices) if self.backend == "sglang" else super().list_voices()


FAMILY = Family(
    api=1,
    model_type="voxtral",
    aliases=("voxtraltts",),
    claims=r"voxtral[^/]*tts",  # the other Voxtrals transcribe
    default_checkpoint="mistralai/Voxtral-4B-TTS-2603",
    records=tuple(
        speech_record(
            "voxtral", backend, "Voxtral 4B TTS", options=o.schema(**options), adapter=Voxtral
        )
        for backend, options in _OPTIONS.items()
    ),
)
