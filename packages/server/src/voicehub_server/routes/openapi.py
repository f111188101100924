"""The OpenAPI document, built from what each route declares."""

from collections.abc import Iterable, Mapping
from importlib.metadata import version
from typing import Any

from starlette.convertors import IntegerConvertor
from starlette.routing import compile_path

from voicehub_server.routes.schemas import STRING, as_json, object_of
from voicehub_server.web.request import Request
from voicehub_server.web.route import Route, Schema, SocketRoute

_ERROR = object_of(
    error=object_of(message=STRING, type=STRING, code=STRING, param={"type": ["string", "null"]})
)
_FAILURES = {
    "4XX": "400 bad input, 401 no valid key, 403 not allowed, 413 too large, 429 busy or no quota.",
    "5XX": "502 the engine failed, 503 not ready, 504 the engine timed out.",
}


def route(served: Iterable[Route | SocketRoute]) -> Route:
    """`/openapi.json`, which describes the HTTP routes among `served`."""

    async def document(_: Request) -> dict[str, Any]:
        """This document."""
        return _document([r for r in served if isinstance(r, Route) and r.documented])

    return Route("GET", "/openapi.json", document, public=True)


def _document(routes: list[Route]) -> dict[str, Any]:
    paths: dict[str, dict[str, Any]] = {}
    schemas: dict[str, Schema] = {"Error": _ERROR}
    keys = {"key": {"type": "http", "scheme": "bearer"}}
    for route in routes:
        path = compile_path(route.path)[1]
        paths.setdefault(path, {})[route.method.lower()] = _operation(route, schemas)
        if header := route.key_header:
            keys[header] = {"type": "apiKey", "in": "header", "name": header}
    return {
        "openapi": "3.1.0",
        "info": {"title": "VoiceHub", "version": version("voicehub-server")},
        "paths": paths,
        "components": {"schemas": schemas, "securitySchemes": keys},
    }


def _operation(route: Route, schemas: dict[str, Schema]) -> dict[str, Any]:
    """A body with a title is added to `schemas`, where client generators find its class name."""
    error = _content(as_json(_reference("Error")))
    keys: list[dict[str, list[str]]] = [{name: []} for name in ("key", route.key_header) if name]
    operation: dict[str, Any] = {
        "summary": (route.endpoint.__doc__ or "").strip().partition("\n")[0],
        "security": [] if route.public else [*keys, {}],
        "parameters": _parameters(route),
        "responses": {
            "200": {"description": "Done.", "content": _content(route.replies or {"*/*": {}})},
            **{code: {"description": why, "content": error} for code, why in _FAILURES.items()},
        },
    }
    if body := route.body:
        if (title := body.get("title")) and schemas.setdefault(title, body) == body:
            body = _reference(title)
        operation["requestBody"] = {"required": True, "content": _content({route.body_type: body})}
    elif route.method not in ("GET", "DELETE"):
        operation["requestBody"] = {"content": _content(as_json({"type": "object"}))}
    return operation


def _parameters(route: Route) -> list[dict[str, Any]]:
    in_path = {
        name: {"type": "integer"} if isinstance(convertor, IntegerConvertor) else STRING
        for name, convertor in compile_path(route.path)[2].items()
    }
    return [
        {"name": name, "in": place, "required": place == "path", "schema": schema}
        for place, parameters in (("path", in_path), ("query", route.query or {}))
        for name, schema in parameters.items()
    ]


def _content(schemas: Mapping[str, Schema]) -> dict[str, Any]:
    return {kind: {"schema": schema} if schema else {} for kind, schema in schemas.items()}


def _reference(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}
