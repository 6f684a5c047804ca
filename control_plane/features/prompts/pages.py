"""Prompts: reading their versions, and choosing the one that runs get."""

import asyncio
import difflib
from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import Field

from control_plane.console import forms
from control_plane.console.links import link
from control_plane.console.pager import TRAIL, paged
from control_plane.console.responses import PageRoute, redirect
from control_plane.console.visit import Visit, Visiting
from control_plane.detect.sensitive.masking import mask_text
from control_plane.domain.errors import Conflict, Invalid
from control_plane.domain.events import PromptActivated
from control_plane.domain.model import Written
from control_plane.domain.paging import Paging
from control_plane.domain.text import Name, Why
from control_plane.features.audit.model import AuditEntry, AuditFilter
from control_plane.features.audit.service import Audit
from control_plane.features.prompts.files import as_text
from control_plane.features.prompts.model import PromptActivation, PromptChange, PromptState
from control_plane.features.prompts.service import Prompts
from control_plane.features.runs.spelling import Spelling
from control_plane.web.problems import status_of

router = APIRouter(route_class=PageRoute)

_CHANGES_READ, _CHANGES_SHOWN = 500, 10


class View(Paging):
    name: Name
    version: Name | None = None
    """Left out: the one in rollout, or else the active one."""
    base: Name | None = None
    """Left out: the active version, or for that one the version that was active before."""
    limit: Annotated[int, Field(ge=1, le=1000)] = 10
    done: bool = False


class Change(Written):
    seen: str
    """Who got what when the form was drawn."""
    reason: Why
    version: Name | None = None
    """Left out, it is a rollback."""
    percent: Annotated[float, Field(gt=0, le=100)] | None = None


@router.get("/prompts")
async def prompts(visit: Visiting) -> Response:
    wanted = await visit.gateway[Spelling].of(visit.key, forms.query(visit.request, Paging, TRAIL))
    found = await visit.gateway[Prompts].list(visit.key, wanted.tenant_id)
    items, pager = paged(visit.request, wanted, found)
    return await visit.page("prompts.html", prompts=items, pager=pager)


@router.get("/prompt")
async def prompt(visit: Visiting) -> Response:
    return await _prompt(visit)


@router.post("/prompt")
async def change(visit: Visiting) -> Response:
    view = forms.query(visit.request, View)
    try:
        await _change(visit, view, forms.submitted(Change, visit.form))
    except (Invalid, Conflict) as refusal:
        return await _prompt(visit, status_of(refusal), mask_text(str(refusal)))
    return redirect(link("/prompt", name=view.name, tenantId=view.tenant_id, done=1))


async def _change(visit: Visit, view: View, change: Change) -> None:
    prompts, key = visit.gateway[Prompts], visit.key
    # Two people with the same page open mean one rollback, not two.
    if _as_seen(await prompts.state(key, view.name, view.tenant_id)) != change.seen:
        raise Conflict("Nothing was done: what runs get has changed since you looked. Look again.")
    act = {"reason": change.reason, "tenantId": view.tenant_id}
    if not change.version:
        await prompts.roll_back(key, view.name, PromptChange(**act))
    elif not change.percent:
        raise Invalid("percent", "say what share of runs gets it")
    else:
        wanted = PromptActivation(**act, version=change.version, share=change.percent / 100)
        await prompts.activate(key, view.name, wanted)


async def _prompt(visit: Visit, status: int = 200, mistake: str | None = None) -> Response:
    prompts, key = visit.gateway[Prompts], visit.key
    view = await visit.gateway[Spelling].of(key, forms.query(visit.request, View, TRAIL))
    state = await prompts.state(key, view.name, view.tenant_id)
    newest = [state.versions[0].version, *state.shares][-1]
    shown = await prompts.version(key, view.name, view.version or newest, state.tenant_id)
    against = view.base or _before(state, shown.version)
    base = await prompts.version(key, view.name, against, state.tenant_id) if against else None
    old, new = (as_text(each.content).splitlines() for each in (base or shown, shown))
    versions, pager = paged(visit.request, view, state.versions)
    return await visit.page(
        "prompt.html",
        status,
        prompt=state,
        versions=versions,
        pager=pager,
        shown=shown,
        text=as_text(shown.content),
        base=base,
        diff=await asyncio.to_thread(lambda: [*difflib.unified_diff(old, new, lineterm="")][2:]),
        history=await _history(visit, state),
        seen=_as_seen(state),
        may_change=key.role == "admin"
        and not key.agent
        and key.tenant_id in (None, state.tenant_id),
        mistake=mistake,
    )


def _before(state: PromptState, version: str) -> str | None:
    if not (release := state.release):
        return None
    return release.active if version != release.active else next(reversed(release.earlier), None)


def _as_seen(state: PromptState) -> str:
    return str(state.shares)


async def _history(visit: Visit, state: PromptState) -> Sequence[AuditEntry]:
    wanted = AuditFilter(type=PromptActivated.type, tenantId=state.tenant_id, limit=_CHANGES_READ)
    acts = (await visit.gateway[Audit].list(visit.key, wanted)).items
    own = [
        act for act in acts if (act.what["prompt"], act.tenant_id) == (state.name, state.tenant_id)
    ]
    return own[:_CHANGES_SHOWN]
