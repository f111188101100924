"""The OpenAPI document, made from the routes that exist."""

from __future__ import annotations

from collections.abc import Mapping
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from voicehub_audio import FORMATS
from voicehub_server.routes.speech import SpeechRequest
from voicehub_server.settings import Settings

if TYPE_CHECKING:
    from voicehub_server.gateway import Gateway, Route

_STRING = {"type": "string"}


def _object(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _json(schema: Mapping[str, Any]) -> dict[str, Any]:
    return {"application/json": {"schema": schema}}


def _list_of(name: str, /, **properties: Any) -> dict[str, Any]:
    return _json(_object(**{name: {"type": "array", "items": _object(**properties)}}))


_ERROR = _object(
    error=_object(message=_STRING, type=_STRING, code=_STRING, param={"type": ["string", "null"]})
)
_REFUSALS = {
    "4XX": "400 bad input, 401 no valid key, 413 too large, 429 busy (see Retry-After).",
    "5XX": "502 the engine failed, 503 not ready, 504 the engine timed out.",
}
_REPLIES = {
    "/v1/audio/speech": {
        media_type: {}
        for media_type in (*(f.media_type for f in FORMATS.values()), "text/event-stream")
    },
    "/v1/models": _list_of("data", id=_STRING, object=_STRING, owned_by=_STRING),
    "/v1/audio/models": _list_of("models", id=_STRING, name=_STRING, options={"type": "object"}),
    "/v1/audio/voices": _list_of("voices", id=_STRING, name=_STRING),
    "/health": _json(_object(status=_STRING)),
    "/ready": _json(_object(status=_STRING)),
    "/metrics": {"text/plain": {}},
}


def _operation(method: str, path: str, route: Route, summary: str) -> dict[str, Any]:
    error = _json({"$ref": "#/components/schemas/Error"})
    operation: dict[str, Any] = {
        "summary": summary.strip().partition("\n")[0],
        "security": [] if route.public else [{"key": []}, {}],
        "responses": {
            "200": {"description": "Done.", "content": _REPLIES.get(path, {"*/*": {}})},
            **{code: {"description": why, "content": error} for code, why in _REFUSALS.items()},
        },
    }
    if path == "/v1/audio/speech":
        body = _json({"$ref": "#/components/schemas/SpeechRequest"})
        operation["requestBody"] = {"required": True, "content": body}
    elif path == "/v1/audio/voices":
        operation["parameters"] = [{"name": "model", "in": "query", "schema": _STRING}]
    elif method != "GET":
        operation["requestBody"] = {"content": _json({"type": "object"})}
    return operation


def add_routes(
    gateway: Gateway, settings: Settings, routes: Mapping[str, Mapping[str, Route]]
) -> None:
    async def document(_: dict[str, Any]) -> dict[str, Any]:
        """This document."""
        request = SpeechRequest.model_json_schema()
        request["properties"]["input"]["maxLength"] = settings.max_text_chars
        paths = {
            path: {
                method.lower(): _operation(method, path, route, route.handler.__doc__ or "")
                for method, route in methods.items()
            }
            for path, methods in routes.items()
            if path != "/" and not path.startswith("/playground/")
        }
        return {
            "openapi": "3.1.0",
            "info": {"title": "VoiceHub", "version": version("voicehub-server")},
            "paths": paths,
            "components": {
                "schemas": {"SpeechRequest": request, "Error": _ERROR},
                "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
            },
        }

    gateway.add_route("GET", "/openapi.json", document, public=True)
