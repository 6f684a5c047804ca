"""`GET /stats`."""

from typing import Annotated

from fastapi import APIRouter, Query

from control_plane.features.stats.model import Period, Stats
from control_plane.features.stats.service import Statistics
from control_plane.web.access import Caller, Services

router = APIRouter(tags=["Review"])


@router.get("/stats")
async def get_stats(gateway: Services, caller: Caller, period: Annotated[Period, Query()]) -> Stats:
    """Decisions over time, denials, tool health, cost per run and approval waits."""
    return await gateway[Statistics].measure(caller, period)
