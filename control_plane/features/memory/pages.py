"""What is remembered of users: reading it, correcting it and deleting it."""

from fastapi import APIRouter, Response

from control_plane.console import forms
from control_plane.console.links import link
from control_plane.console.pager import TRAIL, pager_of
from control_plane.console.responses import PageRoute, redirect
from control_plane.console.visit import Visit, Visiting
from control_plane.detect.sensitive.masking import mask_text
from control_plane.domain import json_text
from control_plane.domain.errors import Conflict, Invalid
from control_plane.domain.model import Written
from control_plane.domain.text import Why
from control_plane.features.erasure.service import Eraser
from control_plane.features.memory.correction import Corrections
from control_plane.features.memory.model import Correction, MemoryFilter
from control_plane.features.memory.service import Memories
from control_plane.web.problems import status_of

router = APIRouter(route_class=PageRoute)

_HISTORY = 10


class Deletion(Written):
    reason: Why


@router.get("/memory")
async def memories(visit: Visiting) -> Response:
    wanted = forms.query(visit.request, MemoryFilter, TRAIL)
    page = await visit.gateway[Memories].list(visit.key, wanted)
    pager = pager_of(visit.request, page.next_cursor)
    return await visit.page("memories.html", wanted=wanted, page=page, pager=pager)


@router.get("/memory/{memory_id}")
async def memory(visit: Visiting, memory_id: str) -> Response:
    return await _memory(visit, memory_id)


@router.post("/memory/{memory_id}")
async def change(visit: Visiting, memory_id: str) -> Response:
    visit.key.require()
    try:
        if visit.form.get("form") == "delete":
            reason = forms.submitted(Deletion, visit.form).reason
            await visit.gateway[Eraser].memory(visit.key, memory_id, reason)
        else:
            new = _correction(visit)
            memory_id = await visit.gateway[Corrections].correct(visit.key, memory_id, new)
    except (Invalid, Conflict) as refusal:
        return await _memory(visit, memory_id, status_of(refusal), mask_text(str(refusal)))
    return redirect(link(f"/memory/{memory_id}", done=1))


def _correction(visit: Visit) -> Correction:
    typed = forms.submitted(Correction, visit.form)
    try:
        data = typed.data and json_text.parse(typed.data, visit.gateway.settings.max_depth)
    except ValueError as error:
        raise Invalid("data", f"it must be JSON: {error}") from None
    if flaw := json_text.flaw(data, "data"):
        raise Invalid("data", flaw)
    return typed.model_copy(update={"content": typed.content.replace("\r\n", "\n"), "data": data})


async def _memory(
    visit: Visit, memory_id: str, status: int = 200, mistake: str | None = None
) -> Response:
    memories, history = visit.gateway[Memories], None
    record = await memories.get(visit.key, memory_id)
    if record.key:
        same = MemoryFilter(
            tenantId=record.tenant_id, owner=record.owner, key=record.key, limit=_HISTORY
        )
        history = await memories.list(visit.key, same)
    return await visit.page("memory.html", status, memory=record, history=history, mistake=mistake)
