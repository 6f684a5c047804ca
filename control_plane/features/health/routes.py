"""Probes, which need no key, and metrics."""

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse

from control_plane.features.health.service import Readiness
from control_plane.web.access import Caller, Services

router = APIRouter(tags=["Health"])


@router.get("/healthz")
async def alive() -> dict[str, str]:
    """The process is alive."""
    return {"status": "alive"}


@router.get("/readyz")
async def ready(gateway: Services) -> dict[str, str]:
    """200 only while the store takes writes and the policy engine answers."""
    return {"status": "ready", "policyVersion": await gateway[Readiness].require_ready()}


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics(gateway: Services, caller: Caller) -> PlainTextResponse:
    """The metrics of the worker that answers, for Prometheus. They span all tenants."""
    caller.require("auditor")
    caller.require_unpinned("read the metrics")
    return PlainTextResponse(
        gateway.reporter.metrics.scrape(), media_type="text/plain; version=0.0.4"
    )
