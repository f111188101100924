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
        """Whether every model and voice can speak, and the gateway is not shutting down."""
        if service.draining:
            raise GatewayError(503, "The gateway is shutting down.")
        for choice in service.catalog.choices:
            served = choice.served
            failed = served.failed or choice.name in served.missing
            stand_ins = fallbacks_of(choice, service.catalog) if failed else ()
            if any(each.served.ready and each.name not in each.served.cold for each in stand_ins):
                continue
            if not served.ready:
                raise GatewayError(503, f"{served.name} is not ready. {served.reason}")
            if choice.name in served.cold:
                state = "failed to load. The log says why" if failed else "is loading"
                raise GatewayError(503, f"The voice {choice.name} {state}.")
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
