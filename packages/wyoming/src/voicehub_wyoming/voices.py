"""The voice list, and the voice that a request means."""

import re
from importlib.metadata import version

from wyoming.info import Attribution, Info, TtsProgram, TtsVoice, TtsVoiceSpeaker
from wyoming.tts import SynthesizeVoice

from voicehub_server import Caller, Gateway, GatewayError, ListedVoice, Speech
from voicehub_wyoming.settings import settings_of

#: In this protocol a language helps to choose a voice, so it must not keep a model from speaking.
_OPTIONAL = {"language": "The language was ignored: the model takes none, or not this one."}


async def info(gateway: Gateway, caller: Caller) -> Info:
    """The answer to `describe`."""
    voices = [
        TtsVoice(
            name=voice.id,
            description=None,
            attribution=Attribution(voice.model, ""),
            installed=True,
            version=None,
            languages=_languages(gateway, voice),
            speakers=[TtsVoiceSpeaker(name) for name in voice.speakers] or None,
        )
        for voice in await caller.voices()
    ]
    program = TtsProgram(
        name="VoiceHub",
        description="Open text-to-speech models",
        attribution=Attribution("VoiceHub", ""),
        installed=True,
        version=version("voicehub-wyoming"),
        voices=voices,
        supports_synthesize_streaming=True,
    )
    return Info(tts=[program])


async def speech_in(gateway: Gateway, caller: Caller, asked: SynthesizeVoice | None) -> Speech:
    """A speech with no text yet, in the voice that was asked for."""
    asked = asked or SynthesizeVoice()
    if not all(isinstance(value, str) for value in asked.to_dict().values()):
        raise GatewayError(400, "A voice's name, language and speaker must be strings.")
    name, language = asked.name, asked.language
    if language and not name:
        found = await _first_for(gateway, caller, language)
        name = found.id
        language = language if "language" in gateway.models[found.model].schemas else None
    return Speech(
        "",
        voice=name,
        options={"speaker_name": asked.speaker or None, "language": language},
        format="pcm",
        field_names={"speaker_name": "speaker"},
        optional=_OPTIONAL,
    )


def _languages(gateway: Gateway, voice: ListedVoice) -> list[str]:
    """Home Assistant never offers a voice that has none."""
    return list(voice.languages or settings_of(gateway).wyoming_languages)


async def _first_for(gateway: Gateway, caller: Caller, language: str) -> ListedVoice:
    """The first voice of that language and region, or else of the language."""
    voices, wanted = await caller.voices(), _subtags(language)
    for depth in (2, 1):
        for voice in voices:
            if any(_subtags(own)[:depth] == wanted[:depth] for own in _languages(gateway, voice)):
                return voice
    raise GatewayError(400, f"No voice here speaks {language[:40]!r}.")


def _subtags(language: str) -> list[str]:
    return re.split("[-_]", language.lower())
