"""Kill switches."""

from typing import Annotated

from fastapi import APIRouter, Query, Request

from control_plane.domain.paging import Page
from control_plane.domain.switches import Kind, Switch
from control_plane.features.switches.model import NewSwitch, Origin, SwitchInForce
from control_plane.features.switches.service import Switches
from control_plane.web import bodies
from control_plane.web.access import Because, Caller, InPath, Services, TenantId

router = APIRouter(prefix="/admin", tags=["Admin"])


@router.put(
    "/kill-switches/{kind}/{name:path}",
    openapi_extra=bodies.documented(
        NewSwitch,
        tool={"reason": "Refunds are being paid twice."},
        policy={"reason": "The rule fails on every call.", "mode": "bypass"},
    ),
)
async def set_switch(
    request: Request, gateway: Services, caller: Caller, kind: Kind, name: InPath
) -> SwitchInForce:
    """No request sent after this returns gets past it. `name` may hold `*` and slashes."""
    caller.require()
    wanted = (await bodies.read(request, NewSwitch)).value
    return await gateway[Switches].set(caller, kind, name, wanted)


@router.delete("/kill-switches/{kind}/{name:path}", status_code=204)
async def lift_switch(
    gateway: Services,
    caller: Caller,
    kind: Kind,
    name: InPath,
    tenant_id: TenantId = None,
    reason: Because = "",
    only: Annotated[Origin | None, Query(description="`operator` or `tripwire:NAME`.")] = None,
) -> None:
    """Lifts every switch of this name and tenant, an operator's and a tripwire's, or `only` one."""
    await gateway[Switches].lift(caller, kind, name, tenant_id, reason, only)


@router.get("/kill-switches")
async def list_switches(
    gateway: Services, caller: Caller, tenant_id: TenantId = None
) -> Page[Switch]:
    """Those in force, newest first."""
    return Page[Switch](items=await gateway[Switches].list(caller, tenant_id))
