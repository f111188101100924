"""Models and voices, in the shapes that OpenAI's clients and Open WebUI read."""

from __future__ import annotations

import asyncio
import time
from typing import TYPE_CHECKING, Any

from voicehub import VoiceHubError
from voicehub_server.catalog import STOCK_MODELS, STOCK_VOICES, Catalog, Choice
from voicehub_server.errors import Explainer
from voicehub_server.settings import Settings

if TYPE_CHECKING:
    from voicehub_server.gateway import Gateway

_PATIENCE_SECONDS = 5


def add_routes(gateway: Gateway, catalog: Catalog, settings: Settings, explain: Explainer) -> None:
    created = int(time.time())
    taken = {choice.name.casefold() for choice in catalog.choices}

    def card(choice: Choice) -> dict[str, Any]:
        aliases = STOCK_MODELS if choice is catalog.default else ()
        return {
            "id": choice.name,
            "object": "model",
            "created": created,
            "owned_by": "voicehub",
            "aliases": [alias for alias in aliases if alias not in taken],
        }

    async def models(_: dict[str, Any]) -> dict[str, Any]:
        """List the models."""
        return {"object": "list", "data": [card(choice) for choice in catalog.choices]}

    async def audio_models(_: dict[str, Any]) -> dict[str, Any]:
        """List the models, with the options that each takes."""
        cards = [
            card(choice)
            | {
                "name": choice.name,
                "model_type": choice.model.model_type,
                "backend": choice.model.llm_backend.value,
                "ready": choice.served.ready,
                "options": choice.served.schemas,
            }
            for choice in catalog.choices
        ]
        limits = settings.model_dump(include={"max_text_chars", "max_body_bytes"})
        return {"models": cards, "limits": limits}

    async def voices(query: dict[str, Any]) -> dict[str, Any]:
        """List the config file's voices, and those of one model."""
        served = catalog.resolve(query.get("model"), None)[0].served
        names = [
            n for n, v in catalog.voices.items() if v.served is served or not query.get("model")
        ]
        answer: dict[str, Any] = {}
        # The voices that work are worth listing, even while the engine cannot name its own.
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                own = await served.voices() if "voice" in served.schemas else []
            # A stock name means the default voice, so one of the engine's cannot be chosen by it.
            names += [name for name in own if name.casefold() not in STOCK_VOICES]
        except TimeoutError:
            answer["warning"] = "The engine's own voices are missing: it did not answer in time."
        except (VoiceHubError, OSError) as error:
            answer["warning"] = f"The engine's own voices are missing. {explain(error)}"
        default = {"id": "default", "name": "default"}
        aliases = [alias for alias in STOCK_VOICES if alias not in taken]
        others = [{"id": name, "name": name} for name in dict.fromkeys(names) if name != "default"]
        return {"voices": [{**default, "aliases": aliases}, *others], **answer}

    gateway.add_route("GET", "/v1/models", models)
    gateway.add_route("GET", "/v1/audio/models", audio_models)
    gateway.add_route("GET", "/v1/audio/voices", voices)
