"""Setting and lifting switches, and their history."""

from datetime import timedelta
from typing import get_args

from fastapi import APIRouter, Response

from control_plane.console import forms
from control_plane.console.links import link
from control_plane.console.responses import PageRoute, redirect
from control_plane.console.visit import Visit, Visiting
from control_plane.detect.sensitive.masking import mask_text
from control_plane.domain.errors import Conflict, Invalid, NotFound
from control_plane.domain.events import SwitchLifted, SwitchSet
from control_plane.domain.model import Written
from control_plane.domain.switches import Kind, Mode
from control_plane.domain.text import Name, Why
from control_plane.domain.times import Duration
from control_plane.features.audit.model import AuditEntry, AuditFilter
from control_plane.features.audit.service import Audit
from control_plane.features.switches.model import NewSwitch, Origin
from control_plane.features.switches.service import Switches
from control_plane.features.switches.suggestions import Suggestions
from control_plane.web.problems import status_of

router = APIRouter(route_class=PageRoute)

_HISTORY = 50
_PREVIEWED = timedelta(hours=24)


class Target(Written):
    kind: Kind
    name: Name
    tenant_id: Name | None = None
    mode: Mode = "block"


class Row(Target):
    only: Origin | None = None


class Setting(Written):
    reason: Why
    lasts: Duration | None = None
    replace: bool = False


class Lifting(Written):
    reason: Why


@router.get("/switches")
async def switches(visit: Visiting) -> Response:
    return await _listing(visit)


@router.get("/switches/new")
async def new_switch(visit: Visiting) -> Response:
    return await _preview(visit)


@router.post("/switches/new")
async def set_switch(visit: Visiting) -> Response:
    target, setting = forms.query(visit.request, Target), forms.parse(Setting, visit.form)
    wanted = NewSwitch(
        reason=setting.reason,
        tenantId=target.tenant_id,
        mode=target.mode,
        expiresAt=visit.now + setting.lasts if setting.lasts else None,
        replace=setting.replace,
    )
    try:
        await visit.gateway[Switches].set(visit.key, target.kind, target.name, wanted)
    except Conflict as refusal:
        return await _preview(visit, status_of(refusal))
    return redirect(link("/switches"))


@router.post("/switches/lift")
async def lift_switch(visit: Visiting) -> Response:
    row, reason = forms.query(visit.request, Row), forms.parse(Lifting, visit.form).reason
    await visit.gateway[Switches].lift(
        visit.key, row.kind, row.name, row.tenant_id, reason, row.only
    )
    return redirect(link("/switches"))


async def _preview(visit: Visit, status: int = 200) -> Response:
    try:
        target = forms.query(visit.request, Target)
        draft = NewSwitch(reason="A preview.", tenantId=target.tenant_id, mode=target.mode)
        preview = await visit.gateway[Switches].preview(
            visit.key, target.kind, target.name, draft, _PREVIEWED
        )
    except (Invalid, NotFound) as refusal:
        return await _listing(visit, status_of(refusal), mask_text(str(refusal)))
    meant = {"name": preview.switch.name, "tenant_id": preview.switch.tenant_id}
    return await visit.page(
        "new_switch.html", status, target=target.model_copy(update=meant), preview=preview
    )


async def _listing(visit: Visit, status: int = 200, mistake: str | None = None) -> Response:
    return await visit.page(
        "switches.html",
        status,
        kinds=["agent"] if visit.key.agent else get_args(Kind),
        typed=visit.request.query_params,
        mistake=mistake,
        names=await visit.gateway[Suggestions].names(visit.key)
        if visit.key.role == "admin"
        else {},
        history=await _history(visit) if visit.audits else None,
    )


async def _history(visit: Visit) -> list[AuditEntry]:
    entries = []
    for act in (SwitchSet, SwitchLifted):
        wanted = AuditFilter(type=act.type, limit=_HISTORY)
        entries += (await visit.gateway[Audit].list(visit.key, wanted)).items
    return sorted(entries, key=lambda entry: entry.at, reverse=True)[:_HISTORY]
