"""MOSS on vLLM-Omni, where each variant reads its own options."""

import math
import re
from typing import Any

from voicehub.plugin import Job, Options, Target
from voicehub_mosstts import variants as v
from voicehub_mosstts.adapter import Moss

_EVERY = {"speed", "seed", "max_new_tokens", "stream_format"}
_CLONING = {"voice", "reference_audio"}
_SAMPLING = {"temperature", "top_p", "top_k"}
_ACCEPTED = {
    v.TTS: {*_CLONING, *_SAMPLING, "language"},
    v.LOCAL: {*_CLONING, "language", "reference_text"},
    v.REALTIME: _CLONING,
    v.NANO: _CLONING,
    v.DIALOGUE: {*_CLONING, *_SAMPLING, "language", "ref_audio_2"},
    v.SOUND_EFFECT: {*_SAMPLING, "ambient_sound", "duration_seconds"},
    v.VOICE_GENERATOR: {*_SAMPLING, "language", "instruct"},
}
_REQUIRED = {v.SOUND_EFFECT: "ambient_sound", v.VOICE_GENERATOR: "instruct"}


class MossOnVllm(Moss):
    token_ceiling = 3000  # the prompt takes up to 1000 of a context of 4096

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._variant = variant = v.variant_of(target)
        self.sample_rate, self.channels = variant.sample_rate, variant.channels
        self.stores_voices = variant not in _REQUIRED
        self.turn_tag = re.compile(r"\[S\d\]") if variant is v.DIALOGUE else None
        self.launch_flags = f"--deploy-config {variant.deploy}.yaml --trust-remote-code"
        if variant is not v.LOCAL and "local" in target.checkpoint.lower():
            self.warn(f"takes any path with 'local' in it for {v.LOCAL.name}. Move the folder.")

    def check(self, options: dict[str, Any]) -> None:
        super().check(options)
        variant = self._variant
        self.only(options, _EVERY | _ACCEPTED[variant], variant.name)
        required = _REQUIRED.get(variant, "reference_audio")
        if required not in options and "voice" not in options:
            self.refuse(f"needs {required} for {variant.name}.")
        if variant is v.SOUND_EFFECT and "max_new_tokens" in options:
            self.refuse("would aim for max_new_tokens and be cut by it. Use duration_seconds.")
        if options.get("language") == "Auto":  # it would be put in the prompt as a language
            del options["language"]
        if "seed" in options and variant not in (v.LOCAL, v.NANO):
            self.warn(f"does not seed the audio sampler of {variant.name}, so takes will differ.")
        if _SAMPLING & set(options):
            self.warn("applies sampling options to the timing only; the audio sampler is fixed.")

    def check_text(self, text: str, options: Options) -> None:
        if text.lstrip().startswith("${token:"):
            self.refuse("would read a ${token:N} prefix aloud. Only SGLang-Omni acts on it.")

    def defaults(self, options: Options) -> dict[str, Any]:
        # For a sound effect, the engine takes the budget as the length to aim for.
        return {} if self._variant is v.SOUND_EFFECT else super().defaults(options)

    def needs_text(self, options: Options) -> bool:
        return self._variant is not v.SOUND_EFFECT

    def piece_chars(self, options: Options) -> int | None:
        return super().piece_chars(options) if self.needs_text(options) else None

    def max_seconds(self, job: Job) -> float | None:
        return None if self.needs_text(job.options) else math.inf

    def invents_voice(self, options: Options) -> bool:
        return self._variant is v.VOICE_GENERATOR
