"""How things stand."""

from fastapi import APIRouter, Response

from control_plane.console import forms
from control_plane.console.responses import PageRoute
from control_plane.console.visit import Visiting
from control_plane.features.approvals.model import ApprovalFilter
from control_plane.features.approvals.service import Approvals
from control_plane.features.budgets.service import Budgets
from control_plane.features.runs.spelling import Spelling
from control_plane.features.stats.chart import chart_of
from control_plane.features.stats.model import Recent
from control_plane.features.stats.service import Statistics

router = APIRouter(route_class=PageRoute)

_ROWS = 6


@router.get("")
async def overview(visit: Visiting) -> Response:
    gateway, key = visit.gateway, visit.key
    view = await gateway[Spelling].of(key, forms.query(visit.request, Recent))
    stats = await gateway[Statistics].measure(key, view.period(visit.now))
    pending = ApprovalFilter(tenantId=view.tenant_id, status="pending", limit=_ROWS)
    return await visit.page(
        "overview.html",
        view=view,
        stats=stats,
        chart=chart_of(stats),
        approvals=await gateway[Approvals].list(key, pending),
        budgets=await gateway[Budgets].list(key, view.tenant_id, _ROWS) if visit.audits else None,
    )
