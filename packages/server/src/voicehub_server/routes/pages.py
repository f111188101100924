"""The playground's files."""

from __future__ import annotations

from functools import partial
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from voicehub_server.http import Content

if TYPE_CHECKING:
    from voicehub_server.gateway import Gateway

_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_HEADERS = {
    "content-security-policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "cache-control": "no-cache",
}


def add_routes(gateway: Gateway) -> None:
    for file in files("voicehub_server").joinpath("playground").iterdir():
        if media_type := _TYPES.get(file.name.rpartition(".")[2]):
            page = Content(file.read_bytes(), f"{media_type}; charset=utf-8", _HEADERS)
            path = "/" if file.name == "index.html" else f"/playground/{file.name}"
            gateway.add_route("GET", path, partial(_show, page), public=True)


async def _show(page: Content, _: dict[str, Any]) -> Content:
    return page
