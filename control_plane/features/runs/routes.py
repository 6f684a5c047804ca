"""Runs and their traces."""

from typing import Annotated

from fastapi import APIRouter, Query, Request

from control_plane.domain.paging import Page
from control_plane.domain.trace import ReferenceRunTrace
from control_plane.features.runs.model import Closing, EventPaging, EventView, RunListing, RunPage
from control_plane.features.runs.service import Runs
from control_plane.web import bodies
from control_plane.web.access import Caller, RunId, Services, TenantId

router = APIRouter(prefix="/runs", tags=["Runs"])


@router.get("")
async def list_runs(
    gateway: Services, caller: Caller, wanted: Annotated[RunListing, Query()]
) -> RunPage:
    """Newest first. The filters on a check must all hold of the same check."""
    page = await gateway[Runs].list(caller, wanted)
    total = await gateway[Runs].total(caller, wanted) if wanted.total else None
    return RunPage(**dict(page), total=total)


@router.get("/{runId}")
async def get_trace(
    gateway: Services, caller: Caller, run_id: RunId, tenant_id: TenantId = None
) -> ReferenceRunTrace:
    """Who asked, what entered the context, what was proposed, what ruled, and what ran."""
    return await gateway[Runs].trace(caller, run_id, tenant_id)


@router.get("/{runId}/events")
async def list_run_events(
    gateway: Services, caller: Caller, run_id: RunId, paging: Annotated[EventPaging, Query()]
) -> Page[EventView]:
    """The hash-chained events that the trace is made of, oldest first."""
    return await gateway[Runs].events(caller, run_id, paging)


@router.post(
    "/{runId}/close",
    openapi_extra=bodies.documented(Closing, gave_up={"status": "failed", "reason": "Timed out."}),
)
async def close_run(
    request: Request, gateway: Services, caller: Caller, run_id: RunId, tenant_id: TenantId = None
) -> ReferenceRunTrace:
    """End a run for good. Its open approvals are withdrawn; results are still taken."""
    caller.require("agent")
    closing = (await bodies.read(request, Closing)).value
    return await gateway[Runs].close(caller, run_id, tenant_id, closing)
