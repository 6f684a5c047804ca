"""How things stand."""

from typing import Literal

from fastapi import APIRouter, Response

from control_plane.console import forms
from control_plane.console.responses import PageRoute
from control_plane.console.visit import Visiting
from control_plane.domain.model import Written
from control_plane.domain.text import Name
from control_plane.domain.times import parse_duration
from control_plane.features.approvals.model import ApprovalFilter
from control_plane.features.approvals.service import Approvals
from control_plane.features.budgets.service import Budgets
from control_plane.features.stats.chart import chart_of
from control_plane.features.stats.model import Period
from control_plane.features.stats.service import Statistics

router = APIRouter(route_class=PageRoute)

_ROWS = 6


class View(Written):
    last: Literal["1h", "24h", "7d", "30d"] = "24h"
    tenant_id: Name | None = None


@router.get("")
async def overview(visit: Visiting) -> Response:
    gateway, key, view = visit.gateway, visit.key, forms.query(visit.request, View)
    since = visit.now - parse_duration(view.last)
    stats = await gateway[Statistics].measure(key, Period(tenantId=view.tenant_id, since=since))
    pending = ApprovalFilter(tenantId=view.tenant_id, status="pending", limit=_ROWS)
    return await visit.page(
        "overview.html",
        view=view,
        stats=stats,
        chart=chart_of(stats),
        approvals=await gateway[Approvals].list(key, pending),
        budgets=await gateway[Budgets].list(key, view.tenant_id, _ROWS) if visit.audits else None,
    )
