"""Grading runs."""

from fastapi import APIRouter, Request

from control_plane.domain.trace import TracedGrade
from control_plane.features.grades.model import Batch, Grade, Recorded
from control_plane.features.grades.service import Grades
from control_plane.web import bodies
from control_plane.web.access import Caller, RunId, Services, TenantId

router = APIRouter(tags=["Runs"])

_RESOLVED = {"name": "resolved", "value": True}


@router.post(
    "/runs/{runId}/grades",
    status_code=201,
    openapi_extra=bodies.documented(Grade, resolved=_RESOLVED),
)
async def grade_run(
    request: Request, gateway: Services, caller: Caller, run_id: RunId, tenant_id: TenantId = None
) -> TracedGrade:
    """Add a grade, to a closed run too. The newest of a name stands."""
    caller.require("agent", "approver")
    grade = (await bodies.read(request, Grade)).value
    return await gateway[Grades].give(caller, run_id, tenant_id, grade)


@router.post(
    "/grades",
    status_code=201,
    openapi_extra=bodies.documented(Batch, one={"grades": [{"runId": "ticket-7", **_RESOLVED}]}),
)
async def grade_runs(request: Request, gateway: Services, caller: Caller) -> Recorded:
    """Add the grades of many runs, all or none."""
    caller.require("agent", "approver")
    return await gateway[Grades].give_all(caller, (await bodies.read(request, Batch)).value)
