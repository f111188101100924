"""OmniVoice, a diffusion model for several hundred languages."""

import re
from typing import Any

from voicehub import options as o
from voicehub.plugin import Family, Options, SpeechAdapter, speech_record
from voicehub_omnivoice import attributes

CHECKPOINT = "k2-fsa/OmniVoice"

# Where the model's id is not the language's usual code.
_LANGUAGE_IDS = {"ar": "arb", "ne": "npi", "tl": "fil"}
_DIFFUSION = ("num_inference_steps", "guidance_scale")
_COMMON = {
    "language": o.language(),
    "instruct": o.text("The voice, as attributes: 'female, low pitch, british accent'."),
    "reference_audio": o.REFERENCE_AUDIO,
    "reference_text": o.REFERENCE_TEXT,
    "speed": o.SPEED,
    "seed": o.SEED,
    "num_inference_steps": o.integer("Diffusion steps.", minimum=1, maximum=1000),
    "guidance_scale": o.number("How strictly to follow the text and voice.", minimum=0),
}


class OmniVoice(SpeechAdapter):
    sample_rate = 24000
    streams = False
    checks_voice = True
    holds_voice = True
    launch_flags = "--trust-remote-code"

    def check(self, options: dict[str, Any]) -> None:
        super().check(options)
        for problem in attributes.problems(options.get("instruct", "")):
            self.refuse(problem)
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
            notes="It cannot stream, so streams arrive piece by piece.",
            options=o.schema(voice=o.VOICE, **_COMMON),
            adapter=OmniVoice,
            native_only_options=(
                *("class_temperature", "denoise", "duration", "layer_penalty_factor"),
                *("position_temperature", "postprocess_output", "preprocess_prompt", "t_shift"),
            ),
        ),
        speech_record(
            "omnivoice",
            "native",
            CHECKPOINT,
            options=o.schema(
                **_COMMON,
                duration=o.number(
                    "The length in seconds. The text is then not split.", minimum=0.1, maximum=600
                ),
                t_shift=o.number("Lower spends more steps early on.", exclusiveMinimum=0),
                class_temperature=o.number("Variety in the choice of codes.", minimum=0),
                position_temperature=o.number("Variety in the order of filling in.", minimum=0),
                layer_penalty_factor=o.number("Favours the first codebooks.", minimum=0),
                denoise=o.flag("Ask for cleaner speech than the clip's. On by default."),
                preprocess_prompt=o.flag("Trim the clip's silences. On by default."),
                postprocess_output=o.flag("Trim the speech's long silences. On by default."),
            ),
            adapter="voicehub_omnivoice.native:Native",
            extra="omnivoice-native",
            extra_modules=("voicehub_native", "omnivoice"),
        ),
    ),
)
