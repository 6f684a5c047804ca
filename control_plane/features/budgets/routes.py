"""`GET /admin/budgets`."""

from typing import Annotated

from fastapi import APIRouter, Query

from control_plane.domain.paging import Page
from control_plane.features.budgets.model import BudgetUse
from control_plane.features.budgets.service import Budgets
from control_plane.web.access import Caller, Services, TenantId

router = APIRouter(prefix="/admin", tags=["Admin"])


@router.get("/budgets")
async def list_budgets(
    gateway: Services,
    caller: Caller,
    tenant_id: TenantId = None,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 1000,
) -> Page[BudgetUse]:
    """Use against limit in the current window, fullest first. Per-run totals are in each trace."""
    return Page[BudgetUse](items=await gateway[Budgets].list(caller, tenant_id, limit))
