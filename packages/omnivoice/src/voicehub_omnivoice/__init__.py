"""OmniVoice, a diffusion model for several hundred languages."""

import re
from typing import Any

from voicehub import options as o
from voicehub.plugin import Family, Options, SpeechAdapter, speech_record

CHECKPOINT = "k2-fsa/OmniVoice"

# Where the model's id is not the language's usual code.
_LANGUAGE_IDS = {"ar": "arb", "ne": "npi", "tl": "fil"}
_DIFFUSION = ("num_inference_steps", "guidance_scale")


class OmniVoice(SpeechAdapter):
    sample_rate = 24000
    streams = False
    checks_voice = True
    holds_voice = True
    launch_flags = "--trust-remote-code"

    def check(self, options: dict[str, Any]) -> None:
        super().check(options)
        # The engine puts the language in the prompt as it is, and the model knows only ids.
        language = options.pop("language", "Auto")
        code = o.language_code(language) or language.lower()
        if code != "auto" and not re.fullmatch(r"[a-z]{2,3}", code):
            self.refuse(f"does not know the name {language!r}. Give the language's ISO 639 code.")
        if code != "auto":
            options["language"] = _LANGUAGE_IDS.get(code, code)

    def fields(self, options: Options) -> dict[str, Any]:
        body = super().fields(options)
        extra = {name: body.pop(name) for name in _DIFFUSION if name in body}
        return body | {"extra_params": extra} if extra else body


FAMILY = Family(
    api=1,
    model_type="omnivoice",
    claims=r"omni[-_]?voice",
    default_checkpoint=CHECKPOINT,
    records=(
        speech_record(
            "omnivoice",
            "vllm",
            CHECKPOINT,
            notes="The engine cannot stream it, so streams arrive piece by piece.",
            options=o.schema(
                voice=o.VOICE,
                language=o.language(),
                instruct=o.text("The voice, as attributes: 'female, low pitch, british accent'."),
                reference_audio=o.REFERENCE_AUDIO,
                reference_text=o.REFERENCE_TEXT,
                speed=o.SPEED,
                seed=o.SEED,
                num_inference_steps=o.integer("Diffusion steps.", minimum=1, maximum=1000),
                guidance_scale=o.number("How strictly to follow the text and voice.", minimum=0),
            ),
            adapter=OmniVoice,
            native_only_options=(
                *("class_temperature", "denoise", "duration", "layer_penalty_factor"),
                *("position_temperature", "postprocess_output", "preprocess_prompt", "t_shift"),
            ),
        ),
    ),
)
