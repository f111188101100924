"""For balancers and monitors."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from voicehub_server.errors import GatewayError

if TYPE_CHECKING:
    from voicehub_server.gateway import Gateway


def add_routes(gateway: Gateway) -> None:
    async def health(_: dict[str, Any]) -> dict[str, Any]:
        """Whether the process answers."""
        return {"status": "ok"}

    async def ready(_: dict[str, Any]) -> dict[str, Any]:
        """Whether every model is loaded, and the gateway is not shutting down."""
        if gateway.draining:
            raise GatewayError(503, "The gateway is shutting down.")
        for served in gateway.models.values():
            if not served.ready:
                raise GatewayError(503, f"{served.name} is not ready. {served.reason}")
        return {"status": "ready"}

    async def metrics(_: dict[str, Any]) -> str:
        """Prometheus metrics."""
        return gateway.metrics()

    gateway.add_route("GET", "/health", health, public=True)
    gateway.add_route("GET", "/ready", ready, public=True)
    gateway.add_route("GET", "/metrics", metrics)
