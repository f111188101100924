"""The gateway's built-in routes."""

from collections.abc import Iterable, Iterator

from voicehub_server.routes import listings, openapi, pages, speech, status, stream, voices
from voicehub_server.service import Service
from voicehub_server.web.route import Route, SocketRoute


def built_in_routes(
    service: Service, served: Iterable[Route | SocketRoute]
) -> Iterator[Route | SocketRoute]:
    """`served` is a live view of all of the app's routes, which the OpenAPI document describes."""
    yield speech.route(service)
    yield stream.route(service)
    yield from listings.routes(service)
    yield from voices.routes(service)
    yield from status.routes(service)
    yield openapi.route(served)
    yield from pages.routes()
