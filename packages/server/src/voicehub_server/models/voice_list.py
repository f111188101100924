"""Every voice of every model, with its languages, for a protocol that lists them all."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from voicehub import VoiceHubError
from voicehub.options import language_code
from voicehub_server.errors import log
from voicehub_server.models.catalog import STOCK_VOICES, Catalog
from voicehub_server.models.served import ServedModel, sample_plan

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
    """

    model: str
    name: str
    languages: tuple[str, ...]
    id: str


async def all_voices(catalog: Catalog) -> list[ListedVoice]:
    """In the order of the models. An engine that fails to list its own voices is only logged."""
    order, models = list(catalog.models), list(catalog.models.values())
    own = await asyncio.gather(*map(_engine_voices, models))

    def describe() -> list[ListedVoice]:
        found = (
            _voice(catalog, served, name)
            for served, names in zip(models, own, strict=True)
            for name in dict.fromkeys(["default", *served.presets, *names])
        )
        cloners: dict[str, ServedModel] = {}  # the first for each stored voice
        # A stored voice is not resolved, since that would read its clip.
        stored = (
            ListedVoice(
                served.name,
                voice.name,
                _languages(served, _language_in(served.options)),
                _id(served, voice.name, alone=cloners.setdefault(voice.name, served) is served),
            )
            for served in models
            for voice in catalog.named.stored(served.model)
        )
        return sorted(filter(None, (*found, *stored)), key=lambda voice: order.index(voice.model))

    return await asyncio.to_thread(describe)


async def _engine_voices(served: ServedModel) -> list[str]:
    try:
        async with asyncio.timeout(_ENGINE_SECONDS):
            names = await served.voices() if "voice" in served.schemas else []
    except (VoiceHubError, OSError) as error:
        log.warning("%s did not list its voices: %s", served.name, str(error) or "it is too slow.")
        return []
    return [name for name in names if name.casefold() not in STOCK_VOICES]


def _voice(catalog: Catalog, served: ServedModel, name: str) -> ListedVoice | None:
    try:
        choice, voice = catalog.resolve(served.name, name)
        options: dict[str, Any] = {**choice.options, **({"voice": voice} if voice else {})}
        if "reference_audio" in options:  # a plan would read the clip
            language = _language_in(options)
        else:
            language = sample_plan(choice.model, options).language
    except VoiceHubError:  # as when the model needs a clip
        return None
    alone = served is catalog.default.served or name in served.presets
    return ListedVoice(
        served.name, name, _languages(served, language), _id(served, name, alone=alone)
    )


def _id(served: ServedModel, name: str, *, alone: bool) -> str:
    return name if alone else f"{served.name}:{name}"


def _language_in(options: Mapping[str, Any]) -> str | None:
    return language_code(options.get("language", ""))


def _languages(served: ServedModel, language: str | None) -> tuple[str, ...]:
    """The voice's own language, or else all of its model's."""
    rules = served.schemas.get("language", {})
    listed = map(language_code, rules.get("enum") or rules.get("examples", ()))
    codes = [language] if language not in (None, "auto") else listed
    return tuple(code for code in codes if code and code != "auto")
