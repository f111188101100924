"""Serves the playground's files."""

from collections.abc import Iterator
from functools import partial
from importlib.resources import files

from starlette.responses import Response

from voicehub_server.web.request import Request
from voicehub_server.web.route import Route

_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_HEADERS = {
    "content-security-policy": (
        "default-src 'self'; media-src blob:; base-uri 'none'; frame-ancestors 'none'"
    ),
    "cache-control": "no-cache",
}


def routes() -> Iterator[Route]:
    """A public route for each file."""
    for file in files("voicehub_server").joinpath("playground").iterdir():
        if media_type := _TYPES.get(file.name.rpartition(".")[2]):
            page = Response(file.read_bytes(), 200, _HEADERS, f"{media_type}; charset=utf-8")
            path = "/" if file.name == "index.html" else f"/playground/{file.name}"
            yield Route("GET", path, partial(_show, page), public=True, documented=False)


async def _show(page: Response, _: Request) -> Response:
    return page
