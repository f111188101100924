"""The routes that list voices."""

from typing import Any

from voicehub_elevenlabs.fields import KEY_HEADER
from voicehub_server import Gateway, GatewayError, Request

_STRING = {"type": "string"}
_VOICE = {
    "type": "object",
    "properties": dict.fromkeys(("voice_id", "name", "category"), _STRING),
    "required": ["voice_id", "name", "category"],
}
_VOICES = {
    "type": "object",
    "properties": {"voices": {"type": "array", "items": _VOICE}},
    "required": ["voices"],
}


def add_routes(gateway: Gateway) -> None:
    """Add `/v1/voices`, `/v2/voices` and `/v1/voices/{voice_id}`."""

    async def cards(request: Request) -> dict[str, dict[str, Any]]:
        """By name. A voice that several models have is listed once, with the first one's id."""
        found: dict[str, dict[str, Any]] = {}
        for voice in await request.caller.voices():
            card = {
                "voice_id": voice.id,
                "name": voice.name,
                "category": "premade",
                "labels": {"language": voice.languages[0]} if len(voice.languages) == 1 else {},
                "high_quality_base_model_ids": [],
            }
            models = found.setdefault(voice.name.casefold(), card)["high_quality_base_model_ids"]
            models.append(voice.model)
        return found

    async def list_voices(request: Request) -> dict[str, Any]:
        """List the voices of every model, on one page, in ElevenLabs' API."""
        wanted = request.query_params.get("search", "").casefold()
        voices = [card for name, card in (await cards(request)).items() if wanted in name]
        return {"voices": voices, "has_more": False, "total_count": len(voices)}

    async def get_voice(request: Request) -> dict[str, Any]:
        """Describe one voice, in ElevenLabs' API."""
        name = request.path_params["voice_id"]
        for card in (await cards(request)).values():
            if name.casefold() in (card["voice_id"].casefold(), card["name"].casefold()):
                return card
        raise GatewayError(404, f"There is no voice {name[:80]!r}. See /v1/voices.", "voice_id")

    for path, endpoint, query, reply in (
        ("/v1/voices", list_voices, {"search": _STRING}, _VOICES),
        ("/v2/voices", list_voices, {"search": _STRING}, _VOICES),
        ("/v1/voices/{voice_id}", get_voice, None, _VOICE),
    ):
        replies = {"application/json": reply}
        gateway.add_endpoint(
            "GET",
            path,
            endpoint,
            scopes=("speak", "voices"),
            key_header=KEY_HEADER,
            query=query,
            replies=replies,
        )
