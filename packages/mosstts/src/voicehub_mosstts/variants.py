"""The MOSS models, which are told apart by words in their names."""

import re
from dataclasses import dataclass

from voicehub.plugin import Target

TOKENS_PER_SECOND = 12.5

#: What SGLang-Omni adds to its usual languages for the Local model, in its spelling.
LOCAL_LANGUAGES = (
    *("Arabic", "Cantonese", "Czech", "Danish", "Dutch", "Finnish", "Greek", "Hebrew", "Hindi"),
    *("Hungarian", "Macedonian", "Malay", "Persian (Farsi)", "Polish", "Romanian", "Swahili"),
    *("Swedish", "Tagalog", "Thai", "Turkish", "Vietnamese"),
)


@dataclass(frozen=True)
class Variant:
    name: str
    #: vLLM-Omni's deploy file for it.
    deploy: str
    sample_rate: int = 24000
    channels: int = 1


TTS = Variant("MOSS-TTS", "moss_tts")
LOCAL = Variant("MOSS-TTS-Local", "moss_tts_local", 48000, channels=2)
REALTIME = Variant("MOSS-TTS-Realtime", "moss_tts_realtime")
NANO = Variant("MOSS-TTS-Nano", "moss_tts_nano", 48000)
DIALOGUE = Variant("MOSS-TTSD", "moss_ttsd")
SOUND_EFFECT = Variant("MOSS-SoundEffect", "moss_sound_effect")
VOICE_GENERATOR = Variant("MOSS-VoiceGenerator", "moss_voice_generator")

_WORDS = {
    "nano": NANO,
    "realtime": REALTIME,
    "local": LOCAL,
    "ttsd": DIALOGUE,
    "soundeffect": SOUND_EFFECT,
    "voicegenerator": VOICE_GENERATOR,
}


def variant_of(target: Target) -> Variant:
    # Only from "moss" on, where there is one: /usr/local/MOSS-TTS is not the Local model.
    for name in (target.checkpoint, target.config.model or ""):
        words = re.sub(r"[-_]", "", name.lower()).split("moss", 1)[-1]
        for word, variant in _WORDS.items():
            if word in words:
                return variant
    return TTS
