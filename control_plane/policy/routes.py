"""Policy versions, and what helps to change one."""

import re
from typing import Annotated

from fastapi import APIRouter, Header, Path, Query, Request, Response

from control_plane.domain.paging import Page
from control_plane.domain.text import Name
from control_plane.policy.bundles import Bundles
from control_plane.policy.files import PolicyFiles, PolicyVersion
from control_plane.policy.rehearsal import service
from control_plane.policy.rehearsal.history import history
from control_plane.policy.rehearsal.history_page import HistoryFilter
from control_plane.policy.rehearsal.reports import ExplainedCheck
from control_plane.policy.versions import ACTIVE, Publication, Versions
from control_plane.web import bodies
from control_plane.web.access import Because, Caller, InPath, RunId, Services, TenantId

router = APIRouter(tags=["Policies"])

Version = Annotated[InPath, Path(description="`active`, or the start of a version's digest.")]

_EXAMPLE = {"files": {"esclusa.yaml": "agents:\n  support: {}\n"}, "reason": "First version."}


@router.post("/admin/policies", openapi_extra=bodies.documented(Publication, one=_EXAMPLE))
async def publish_policy(request: Request, gateway: Services, caller: Caller) -> PolicyVersion:
    """Check a directory, run its tests, store it, and by default activate it."""
    caller.require()
    publication = (await bodies.read(request, Publication)).value
    return await gateway[Versions].publish(caller, publication)


@router.get("/admin/policies")
async def list_policies(gateway: Services, caller: Caller) -> Page[PolicyVersion]:
    """Every stored version, newest first."""
    return Page[PolicyVersion](items=await gateway[Versions].list(caller))


@router.post("/admin/policies/rollback")
async def roll_back_policy(
    gateway: Services, caller: Caller, reason: Because = ""
) -> PolicyVersion:
    """Go back to the version that was active before this one."""
    return await gateway[Versions].roll_back(caller, reason)


@router.get("/admin/policies/{version}")
async def get_policy(gateway: Services, caller: Caller, version: Version) -> PolicyFiles:
    """The text of a version."""
    return await gateway[Versions].files(caller, version)


@router.get("/admin/policies/{version}/diff")
async def diff_policies(
    gateway: Services, caller: Caller, version: Version, base: Name = ACTIVE
) -> dict[str, str]:
    """What changes from `base` to this version, as a unified diff."""
    return {"diff": await gateway[Versions].diff(caller, base, version)}


@router.post("/admin/policies/{version}/activate")
async def activate_policy(
    gateway: Services, caller: Caller, version: Version, reason: Because = ""
) -> PolicyVersion:
    """No request sent after this returns is judged by another version, on any replica."""
    return await gateway[Versions].activate(caller, version, reason)


@router.get("/runs/{runId}/explanation")
async def explain_run(
    gateway: Services, caller: Caller, run_id: RunId, tenant_id: TenantId = None
) -> Page[ExplainedCheck]:
    """The input that each check saw, and the rules that fired."""
    items = await service.explain_run(gateway, caller, run_id, tenant_id)
    return Page[ExplainedCheck](items=items)


@router.get("/runs/{runId}/scenario")
async def run_as_scenario(
    gateway: Services,
    caller: Caller,
    run_id: RunId,
    tenant_id: TenantId = None,
    until_step: Annotated[int | None, Query(alias="untilStep", ge=1)] = None,
) -> dict[str, str]:
    """The run as a YAML scenario for `esclusa policy test`."""
    return {"yaml": await service.run_as_scenario(gateway, caller, run_id, tenant_id, until_step)}


@router.get("/internal/history", include_in_schema=False)
async def read_history(
    gateway: Services, caller: Caller, wanted: Annotated[HistoryFilter, Query()]
) -> Response:
    page = await history(gateway, caller, wanted)
    return Response(page.model_dump_json(), media_type="application/json")


# OPA keeps long polling only while the answers have this type.
_MEDIA_TYPE = "application/vnd.openpolicyagent.bundles"
_WAIT = re.compile(r"\bwait=([0-9]+)")
_LONGEST_WAIT = 5  # a gateway that is stopping waits for its open requests


@router.get(
    "/admin/bundle",
    response_class=Response,
    responses={200: {"content": {_MEDIA_TYPE: {}}}, 304: {"description": "It has not changed."}},
)
async def get_bundle(
    gateway: Services,
    caller: Caller,
    if_none_match: Annotated[str, Header()] = "",
    prefer: Annotated[str, Header(description="`wait=SECONDS` waits for a change.")] = "",
) -> Response:
    """The active version as an OPA bundle."""
    held = if_none_match.removeprefix("W/").strip('"')
    wait = min(float(asked[1]), _LONGEST_WAIT) if (asked := _WAIT.search(prefer)) else 0
    archive = await gateway[Bundles].active(caller, held, wait)
    headers = {"ETag": f'"{archive.digest}"', "Cache-Control": "no-store"}
    if archive.digest == held:
        return Response(None, 304, headers, _MEDIA_TYPE)
    return Response(archive.content, 200, headers, _MEDIA_TYPE)
