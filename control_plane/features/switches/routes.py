"""Keys, kill switches and budgets."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Request

from control_plane.domain.budgets import BudgetUse
from control_plane.domain.keys import IssuedKey, Key
from control_plane.domain.paging import Page
from control_plane.domain.switches import Kind, Switch, SwitchInForce
from control_plane.features.keys.service import NewKey
from control_plane.features.switches.service import NewSwitch
from control_plane.web import bodies
from control_plane.web.access import Because, Caller, InPath, Services, TenantId

router = APIRouter(prefix="/admin", tags=["Admin"])

_AGENT_KEY = {"name": "support-bot", "role": "agent", "tenantId": "acme", "agent": "support"}


@router.post("/keys", status_code=201, openapi_extra=bodies.documented(NewKey, agent=_AGENT_KEY))
async def create_key(request: Request, gateway: Services, caller: Caller) -> IssuedKey:
    """The secret is in this answer and nowhere else. A pinned key passes its pins on."""
    caller.require()
    return await gateway.keys.create(caller, (await bodies.read(request, NewKey)).value)


@router.get("/keys")
async def list_keys(gateway: Services, caller: Caller) -> Page[Key]:
    """Revoked ones too, and no secrets."""
    return Page[Key](items=await gateway.keys.list(caller))


@router.delete("/keys/{id}", status_code=204)
async def revoke_key(
    gateway: Services,
    caller: Caller,
    key_id: Annotated[InPath, Path(alias="id")],
    reason: Because = "",
) -> None:
    """It stops working on every replica at once."""
    await gateway.keys.revoke(caller, key_id, reason)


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
    return await gateway.switches.set(caller, kind, name, wanted)


@router.delete("/kill-switches/{kind}/{name:path}", status_code=204)
async def lift_switch(
    gateway: Services,
    caller: Caller,
    kind: Kind,
    name: InPath,
    tenant_id: TenantId = None,
    reason: Because = "",
) -> None:
    """Lifts the switch of this exact name and tenant, whether a person or a tripwire set it."""
    await gateway.switches.lift(caller, kind, name, tenant_id, reason)


@router.get("/kill-switches")
async def list_switches(
    gateway: Services, caller: Caller, tenant_id: TenantId = None
) -> Page[Switch]:
    """Those in force, newest first."""
    return Page[Switch](items=await gateway.switches.list(caller, tenant_id))


@router.get("/budgets")
async def list_budgets(
    gateway: Services,
    caller: Caller,
    tenant_id: TenantId = None,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 1000,
) -> Page[BudgetUse]:
    """Use against limit in the current window, fullest first. Per-run totals are in each trace."""
    return Page[BudgetUse](items=await gateway.budgets.list(caller, tenant_id, limit))
