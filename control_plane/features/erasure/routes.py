"""Erasing a memory write, a run or many runs."""

from fastapi import APIRouter, Request

from control_plane.features.erasure.service import Erased, Eraser, ErasureOrder
from control_plane.web import bodies
from control_plane.web.access import Because, Caller, MemoryId, RunId, Services, TenantId

router = APIRouter(tags=["Memory and erasure"])


@router.delete("/memory/{id}", status_code=204)
async def erase_memory(
    gateway: Services, caller: Caller, memory_id: MemoryId, reason: Because = ""
) -> None:
    """A write's `deletionPath`. The runtime must delete its own copy."""
    await gateway[Eraser].memory(caller, memory_id, reason)


@router.delete("/runs/{runId}", status_code=204)
async def erase_run(
    gateway: Services,
    caller: Caller,
    run_id: RunId,
    tenant_id: TenantId = None,
    reason: Because = "",
) -> None:
    """Erase a run's content and close it. Its decisions, budgets and duplicates remain."""
    await gateway[Eraser].run(caller, run_id, tenant_id, reason)


@router.post(
    "/admin/erasures",
    openapi_extra=bodies.documented(
        ErasureOrder,
        user={"tenantId": "acme", "user": "user:42", "reason": "Erasure request 118."},
        by_age={"olderThan": "180d", "reason": "Retention."},
    ),
)
async def erase_runs(request: Request, gateway: Services, caller: Caller) -> Erased:
    """Erase a user's runs, or old ones. If it is cut short, sending it again finishes it."""
    caller.require()
    return await gateway[Eraser].many(caller, (await bodies.read(request, ErasureOrder)).value)
