"""Policy versions: comparing them, and choosing the active one."""

from fastapi import APIRouter, Response

from control_plane.console import forms
from control_plane.console.links import link
from control_plane.console.responses import PageRoute, redirect
from control_plane.console.visit import Visiting
from control_plane.domain.errors import Conflict
from control_plane.domain.events import PolicyActivated
from control_plane.domain.model import Written
from control_plane.domain.text import Name, Why
from control_plane.features.audit.model import AuditFilter
from control_plane.features.audit.service import Audit
from control_plane.policy.files import diff_of
from control_plane.policy.versions import ACTIVE, Versions
from trace_store import policies as stored

router = APIRouter(route_class=PageRoute)


class Comparison(Written):
    version: Name
    base: Name = ACTIVE


class Change(Written):
    version: Name
    """The one to activate, or the one to roll back from."""
    reason: Why


@router.get("/policies")
async def policies(visit: Visiting) -> Response:
    gateway, activations = visit.gateway, AuditFilter(type=PolicyActivated.type, limit=20)
    return await visit.page(
        "policies.html",
        versions=await gateway[Versions].list(visit.key),
        earlier=await gateway.store.read(stored.earlier),
        history=(await gateway[Audit].list(visit.key, activations)).items,
    )


@router.get("/policies/version")
async def version(visit: Visiting) -> Response:
    versions, wanted = visit.gateway[Versions], forms.query(visit.request, Comparison)
    old = await versions.files(visit.key, wanted.base)
    new = await versions.files(visit.key, wanted.version)
    listed = {each.version: each for each in await versions.list(visit.key)}
    return await visit.page(
        "version.html",
        versions=list(listed.values()),
        base=listed[old.version],
        version=listed[new.version],
        diff=diff_of(old, new).split("\n")[:-1],
        files=new.by_path,
    )


@router.post("/policies/activate")
async def activate(visit: Visiting) -> Response:
    change = forms.parse(Change, visit.form)
    await visit.gateway[Versions].activate(visit.key, change.version, change.reason)
    return redirect(link("/policies"))


@router.post("/policies/rollback")
async def roll_back(visit: Visiting) -> Response:
    versions, change = visit.gateway[Versions], forms.parse(Change, visit.form)
    # Two people with the same page open mean one rollback, not two.
    if (await versions.files(visit.key, ACTIVE)).version != change.version:
        raise Conflict("The active version has changed since this page was drawn. Look again.")
    await versions.roll_back(visit.key, change.reason)
    return redirect(link("/policies"))
