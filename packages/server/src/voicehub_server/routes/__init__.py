"""The gateway's own routes. They are added as a plugin's are."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from voicehub_server.catalog import Catalog
from voicehub_server.errors import Explainer
from voicehub_server.routes import listings, openapi, pages, speech, status
from voicehub_server.settings import Settings

if TYPE_CHECKING:
    from voicehub_server.gateway import Gateway, Route


def add_routes(
    gateway: Gateway,
    catalog: Catalog,
    settings: Settings,
    explain: Explainer,
    routes: Mapping[str, Mapping[str, Route]],
) -> None:
    gateway.add_route("POST", "/v1/audio/speech", speech.create_speech)
    listings.add_routes(gateway, catalog, settings, explain)
    status.add_routes(gateway)
    openapi.add_routes(gateway, settings, routes)
    pages.add_routes(gateway)
