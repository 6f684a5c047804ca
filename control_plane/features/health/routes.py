"""Probes. They need no key."""

from fastapi import APIRouter

from control_plane.web.access import Services

router = APIRouter(tags=["Health"])


@router.get("/healthz")
async def alive() -> dict[str, str]:
    """The process is alive."""
    return {"status": "alive"}


@router.get("/readyz")
async def ready(gateway: Services) -> dict[str, str]:
    """200 only while the store takes writes and the policy engine answers."""
    return {"status": "ready", "policyVersion": await gateway.require_ready()}
