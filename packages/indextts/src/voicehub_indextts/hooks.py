from __future__ import annotations

from typing import TYPE_CHECKING

from voicehub.plugin import hookimpl

if TYPE_CHECKING:
    from voicehub_server import Gateway


@hookimpl
def voicehub_routes(gateway: Gateway) -> None:
    from voicehub_indextts.routes import add_routes

    add_routes(gateway)
