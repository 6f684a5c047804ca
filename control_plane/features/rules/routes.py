"""`GET /stats/rules`."""

from typing import Annotated

from fastapi import APIRouter, Query

from control_plane.features.rules.model import RuleTable
from control_plane.features.rules.service import Rules
from control_plane.features.stats.model import GradedPeriod
from control_plane.web.access import Caller, Services

router = APIRouter(tags=["Review"])


@router.get("/stats/rules")
async def get_rule_stats(
    gateway: Services, caller: Caller, period: Annotated[GradedPeriod, Query()]
) -> RuleTable:
    """For each rule: how often it fired, on what, and how often it was overridden or wrong."""
    return await gateway[Rules].table(caller, period)
