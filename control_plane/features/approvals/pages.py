"""The inbox, and deciding what is in it."""

from typing import Literal

from fastapi import APIRouter, Response

from control_plane.console import forms
from control_plane.console.links import link
from control_plane.console.pager import TRAIL, pager_of
from control_plane.console.responses import PageRoute, redirect
from control_plane.console.visit import Visiting
from control_plane.domain.errors import Conflict
from control_plane.domain.model import Written
from control_plane.domain.text import Name
from control_plane.features.approvals.inbox import card_of, obstacle
from control_plane.features.approvals.model import ApprovalDecision, ApprovalFilter
from control_plane.features.approvals.service import Approvals
from control_plane.web.problems import status_of

router = APIRouter(route_class=PageRoute)

_CARDS = 20


class InboxView(Written):
    decided: Name | None = None
    """The approval whose decision led here."""


class History(ApprovalFilter):
    settled: Literal["any", "decided"] = "any"


@router.get("/approvals")
async def inbox(visit: Visiting) -> Response:
    approvals, key = visit.gateway[Approvals], visit.key
    decided = forms.query(visit.request, InboxView).decided
    pending = (await approvals.list(key, ApprovalFilter(status="pending", limit=1000))).items
    pending.sort(key=lambda each: (obstacle(each, key, visit.now) is not None, each.expires_at))
    return await visit.page(
        "approvals.html",
        pending=pending,
        cards=[await card_of(visit, each.id) for each in pending[:_CARDS]],
        settled=await approvals.list(key, ApprovalFilter(settled="any", limit=_CARDS)),
        decided=decided and await approvals.get(key, decided),
    )


@router.get("/approvals/history")
async def history(visit: Visiting) -> Response:
    approvals, wanted = visit.gateway[Approvals], forms.query(visit.request, History, TRAIL)
    page = await approvals.list(visit.key, wanted)
    return await visit.page(
        "history.html",
        wanted=wanted,
        page=page,
        total=await approvals.count(visit.key, wanted),
        pager=pager_of(visit.request, page.next_cursor),
    )


@router.get("/approvals/{approval_id}")
async def approval(visit: Visiting, approval_id: str) -> Response:
    return await visit.page("approval.html", card=await card_of(visit, approval_id), late=None)


@router.post("/approvals/{approval_id}")
async def decide(visit: Visiting, approval_id: str) -> Response:
    ruling = forms.parse(ApprovalDecision, visit.form)
    try:
        await visit.gateway[Approvals].decide(visit.key, approval_id, ruling)
    except Conflict as refusal:
        card = await card_of(visit, approval_id)
        return await visit.page("approval.html", status_of(refusal), card=card, late=ruling)
    return redirect(link("/approvals", decided=approval_id))
