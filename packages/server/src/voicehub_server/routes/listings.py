"""Models and voices, in the shapes that OpenAI's clients and Open WebUI read."""

import asyncio
import time
from collections.abc import Sequence
from functools import partial
from typing import Any

from voicehub_server.errors import GatewayError, quoted
from voicehub_server.models.catalog import STOCK_MODELS, STOCK_VOICES, Catalog, Choice
from voicehub_server.models.fallbacks import fallbacks_of
from voicehub_server.models.voice_list import engine_voices
from voicehub_server.routes.schemas import STRING, array_of, as_json, object_of
from voicehub_server.service import Service
from voicehub_server.web.request import Request
from voicehub_server.web.route import Route
from voicehub_voices import StoredVoice
from voicehub_voices.internal import clones

#: How long an engine has to list its own voices.
LISTING_SECONDS = 5
_MODEL = object_of(id=STRING, object=STRING, owned_by=STRING)
_MODELS = object_of(data=array_of(_MODEL))
_AUDIO_MODELS = object_of(
    models=array_of(object_of(id=STRING, name=STRING, options={"type": "object"}))
)
_VOICES = object_of(voices=array_of(object_of(id=STRING, name=STRING)))


def routes(service: Service) -> list[Route]:
    """The routes that list models and voices."""
    created = int(time.time())

    def card(choice: Choice, catalog: Catalog) -> dict[str, Any]:
        return {
            "id": choice.name,
            "object": "model",
            "created": created,
            "owned_by": "voicehub",
            "aliases": _free(STOCK_MODELS, catalog) if choice is catalog.default else [],
        }

    def standing_in(choice: Choice, catalog: Catalog) -> str | None:
        """The model that speaks for one that is down."""
        others = [] if choice.served.up else fallbacks_of(choice, service.catalog)
        return next(
            (c.name for c in others if c.served.up and c.served.name in catalog.models), None
        )

    async def models(request: Request) -> dict[str, Any]:
        """List the models."""
        catalog = request.caller.catalog
        return {"object": "list", "data": [card(choice, catalog) for choice in catalog.choices]}

    async def model(request: Request) -> dict[str, Any]:
        """Describe one model, by any name that a speech request may give it."""
        catalog, name = request.caller.catalog, request.path_params["id"]
        if choice := catalog.find(name):
            return card(choice, catalog)
        raise GatewayError(404, f"There is no model {quoted(name)}. See /v1/models.", "model")

    async def audio_models(request: Request) -> dict[str, Any]:
        """List the models, with the options that each takes."""
        await service.ask_engines()
        catalog = request.caller.catalog
        cloning = await asyncio.to_thread(
            lambda: {served for served in catalog.models.values() if clones(served.model)}
        )
        cards = [
            card(choice, catalog)
            | {
                "name": choice.name,
                "model": choice.served.name,
                "model_type": choice.served.model.model_type,
                "backend": choice.served.model.llm_backend.value,
                "ready": choice.served.ready and choice.name not in choice.served.cold,
                "loaded": choice.served.model.is_loaded,
                "up": choice.served.up,
                "reason": choice.served.reason,
                "fallback": standing_in(choice, catalog),
                "clones": choice.served in cloning,
                "options": choice.served.schemas,
            }
            for choice in catalog.choices
        ]
        limits = service.settings.model_dump(include={"max_text_chars", "max_body_bytes"})
        stores = bool(catalog.named.store) and "voices" in request.caller.key.rules.scopes
        return {"models": cards, "limits": limits, "stores_voices": stores}

    async def voices(request: Request) -> dict[str, Any]:
        """List the config file's voices, the stored ones, and those of one model."""
        catalog, asked = request.caller.catalog, request.query_params.get("model")
        served = catalog.resolve(asked, None)[0].served
        among = [served] if asked else list(catalog.models.values())
        stored = await asyncio.to_thread(catalog.named.stored, *(each.model for each in among))
        own, failure = await engine_voices(served, LISTING_SECONDS)
        names = [
            *(name for each in among for name in each.presets if name not in each.missing),
            *(voice.name for voice in stored),
            *own,
        ]
        default = {"id": "default", "name": "default", "aliases": _free(STOCK_VOICES, catalog)}
        others = [{"id": name, "name": name} for name in dict.fromkeys(names) if name != "default"]
        answer: dict[str, Any] = {
            "voices": [default, *others],
            "uploaded_voices": list(map(stored_card, stored)),
        }
        if failure:
            answer["warning"] = f"The engine's own voices are missing. {service.explain(failure)}"
        return answer

    listing = partial(Route, "GET", scopes=("speak", "voices"))
    return [
        listing("/v1/models", models, replies=as_json(_MODELS)),
        # A checkpoint's name holds a slash.
        listing("/v1/models/{id:path}", model, replies=as_json(_MODEL)),
        listing("/v1/audio/models", audio_models, replies=as_json(_AUDIO_MODELS)),
        listing("/v1/audio/voices", voices, query={"model": STRING}, replies=as_json(_VOICES)),
    ]


def stored_card(voice: StoredVoice) -> dict[str, Any]:
    """A stored voice, with the fields of OpenAI's and those of the Omni engines."""
    card = {
        "id": voice.name,
        "name": voice.name,
        "object": "audio.voice",
        "type": "audio_sample",
        "created_at": voice.created_at,
        "consent": voice.consent,
        "ref_text": voice.transcript,
        "speaker_description": voice.description,
    }
    return {field: value for field, value in card.items() if value is not None}


def _free(aliases: Sequence[str], catalog: Catalog) -> list[str]:
    """Those of OpenAI's names that the config does not define."""
    taken = {choice.name.casefold() for choice in catalog.choices}
    return [alias for alias in aliases if alias not in taken]
