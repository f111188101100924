"""Health, readiness and metrics, for load balancers and monitors."""

from typing import Any

from voicehub_server.errors import GatewayError
from voicehub_server.models.fallbacks import fallbacks_of
from voicehub_server.routes.schemas import STRING, as_json, object_of
from voicehub_server.service import Service
from voicehub_server.web.request import Request
from voicehub_server.web.route import Route

_STATUS = as_json(object_of(status=STRING))


def routes(service: Service) -> list[Route]:
    """`/health`, `/ready` and `/metrics`."""

    async def health(_: Request) -> dict[str, Any]:
        """Whether the process answers."""
        return {"status": "ok"}

    async def ready(_: Request) -> dict[str, Any]:
        """Whether every model can speak, and the gateway is not shutting down."""
        if service.draining:
            raise GatewayError(503, "The gateway is shutting down.")
        for choice in service.catalog.choices:
            served = choice.served
            stand_ins = fallbacks_of(choice, service.catalog) if served.failed else ()
            if not (served.ready or any(each.served.ready for each in stand_ins)):
                raise GatewayError(503, f"{served.name} is not ready. {served.reason}")
        return {"status": "ready"}

    async def metrics(_: Request) -> str:
        """Prometheus metrics."""
        await service.ask_engines()
        return service.journal.metrics()

    return [
        Route("GET", "/health", health, public=True, replies=_STATUS),
        Route("GET", "/ready", ready, public=True, replies=_STATUS),
        Route("GET", "/metrics", metrics, scopes=["metrics"], replies={"text/plain": {}}),
    ]
