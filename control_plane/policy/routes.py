"""Policy versions, and what helps to change one."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, Response

from control_plane.domain.paging import Page
from control_plane.domain.text import Name
from control_plane.features.runs.routes import RunId
from control_plane.policy.files import PolicyFiles, PolicyVersion
from control_plane.policy.rehearsal import service
from control_plane.policy.rehearsal.explanation import ExplainedCheck
from control_plane.policy.rehearsal.history import history
from control_plane.policy.rehearsal.history_page import HistoryFilter
from control_plane.policy.versions import ACTIVE
from control_plane.web import bodies
from control_plane.web.access import Because, Caller, InPath, Services, TenantId

router = APIRouter(tags=["Policies"])

Version = Annotated[InPath, Path(description="`active`, or the start of a version's digest.")]

_EXAMPLE = {"files": {"esclusa.yaml": "agents:\n  support: {}\n"}, "reason": "First version."}


@router.post("/admin/policies", openapi_extra=bodies.documented(service.Publication, one=_EXAMPLE))
async def publish_policy(request: Request, gateway: Services, caller: Caller) -> PolicyVersion:
    """Check a directory, run its tests, store it, and by default activate it."""
    caller.require()
    publication = (await bodies.read(request, service.Publication)).value
    return await service.publish(gateway, caller, publication)


@router.get("/admin/policies")
async def list_policies(gateway: Services, caller: Caller) -> Page[PolicyVersion]:
    """Every stored version, newest first."""
    return Page[PolicyVersion](items=await gateway.versions.list(caller))


@router.post("/admin/policies/rollback")
async def roll_back_policy(
    gateway: Services, caller: Caller, reason: Because = ""
) -> PolicyVersion:
    """Go back to the version that was active before this one."""
    return await gateway.versions.roll_back(caller, reason)


@router.get("/admin/policies/{version}")
async def get_policy(gateway: Services, caller: Caller, version: Version) -> PolicyFiles:
    """The text of a version."""
    return await gateway.versions.files(caller, version)


@router.get("/admin/policies/{version}/diff")
async def diff_policies(
    gateway: Services, caller: Caller, version: Version, base: Name = ACTIVE
) -> dict[str, str]:
    """What changes from `base` to this version, as a unified diff."""
    return {"diff": await gateway.versions.diff(caller, base, version)}


@router.post("/admin/policies/{version}/activate")
async def activate_policy(
    gateway: Services, caller: Caller, version: Version, reason: Because = ""
) -> PolicyVersion:
    """No request sent after this returns is judged by another version, on any replica."""
    return await gateway.versions.activate(caller, version, reason)


@router.get("/runs/{runId}/explanation")
async def explain_run(
    gateway: Services, caller: Caller, run_id: RunId, tenant_id: TenantId = None
) -> Page[ExplainedCheck]:
    """The input that each check saw, and the rules that fired."""
    items = await service.explain_run(gateway, caller, run_id, tenant_id)
    return Page[ExplainedCheck](items=items)


@router.get("/runs/{runId}/scenario")
async def run_as_scenario(
    gateway: Services, caller: Caller, run_id: RunId, tenant_id: TenantId = None
) -> dict[str, str]:
    """The run as a YAML scenario for `esclusa policy test`."""
    return {"yaml": await service.run_as_scenario(gateway, caller, run_id, tenant_id)}


@router.get("/internal/history", include_in_schema=False)
async def read_history(
    gateway: Services, caller: Caller, wanted: Annotated[HistoryFilter, Query()]
) -> Response:
    page = await history(gateway.backend, caller, wanted)
    return Response(page.model_dump_json(), media_type="application/json")
