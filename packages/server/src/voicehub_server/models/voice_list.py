"""Every voice of every model, with its languages, for a protocol that lists them all."""

import asyncio
from dataclasses import dataclass

from voicehub import LLMBackendTimeoutError, VoiceHubError
from voicehub.options import language_code
from voicehub_server.errors import log
from voicehub_server.models.catalog import STOCK_VOICES, Catalog
from voicehub_server.models.served import ServedModel

# Home Assistant waits 5 s for the whole list.
_ENGINE_SECONDS = 3


@dataclass(frozen=True)
class ListedVoice:
    """A voice that can speak with no further option.

    Attributes:
        model: For `Speech.model`.
        name: For `Speech.voice`. Each model's own default is `default`.
        languages: Codes such as `en` or `de_DE`. There are none if the family does not tell.
        id: For `Speech.voice` with no model: `name` if that finds it, and else `MODEL:NAME`.
        speakers: The names that the option `speaker_name` takes, if it has several speakers.
    """

    model: str
    name: str
    languages: tuple[str, ...]
    id: str
    speakers: tuple[str, ...] = ()


async def all_voices(catalog: Catalog) -> list[ListedVoice]:
    """In the order of the models. An engine that fails to list its own voices is only logged."""
    order, models = list(catalog.models), list(catalog.models.values())
    own = await asyncio.gather(*(engine_voices(served, _ENGINE_SECONDS) for served in models))

    def describe() -> list[ListedVoice]:
        found = (
            _voice(catalog, served, name)
            for served, (names, _) in zip(models, own, strict=True)
            for name in dict.fromkeys(["default", *served.presets, *names])
            if (served.name if name == "default" else name) not in served.missing
        )
        cloners: dict[str, ServedModel] = {}  # the first for each stored voice
        # A stored voice is not resolved, since that would read its clip.
        stored = (
            ListedVoice(
                served.name,
                voice.name,
                _languages(served, language_code(served.options.get("language", ""))),
                _id(served, voice.name, alone=cloners.setdefault(voice.name, served) is served),
            )
            for served in models
            for voice in catalog.named.stored(served.model)
        )
        return sorted(filter(None, (*found, *stored)), key=lambda voice: order.index(voice.model))

    return await asyncio.to_thread(describe)


async def engine_voices(served: ServedModel, seconds: float) -> tuple[list[str], Exception | None]:
    """A model's own voices; or none and the reason, since the other voices are still of use."""
    try:
        async with asyncio.timeout(seconds):
            names = await served.voices() if "voice" in served.schemas else []
    except (VoiceHubError, OSError) as error:
        reason = error if str(error) else LLMBackendTimeoutError("It did not answer in time.")
        log.warning("%s did not list its voices: %s", served.name, reason)
        return [], reason
    # OpenAI's names mean the default voice, so they cannot choose one of the engine's.
    return [name for name in names if name.casefold() not in STOCK_VOICES], None


def _voice(catalog: Catalog, served: ServedModel, name: str) -> ListedVoice | None:
    try:
        choice, own = catalog.resolve(served.name, name)
        voice = choice.voice.with_options({"voice": own} if own else {})
        language, speakers = language_code(voice.options.get("language", "")), []
        if "reference_audio" not in voice.options:  # a plan would read the clip
            plan = voice.plan()
            language, speakers = plan.language, plan.speakers
    except VoiceHubError:  # as when the model needs a clip
        return None
    id = _id(served, name, alone=served is catalog.default.served or name in served.presets)
    return ListedVoice(served.name, name, _languages(served, language), id, tuple(speakers))


def _id(served: ServedModel, name: str, *, alone: bool) -> str:
    return name if alone else f"{served.name}:{name}"


def _languages(served: ServedModel, language: str | None) -> tuple[str, ...]:
    """The voice's own language, or else all of its model's."""
    rules = served.schemas.get("language", {})
    listed = map(language_code, rules.get("enum") or rules.get("examples", ()))
    codes = [language] if language not in (None, "auto") else listed
    return tuple(code for code in codes if code and code != "auto")
