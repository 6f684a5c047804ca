"""`GET /stats/compare`."""

from typing import Annotated

from fastapi import APIRouter, Query

from control_plane.features.compare.model import Comparison, Question
from control_plane.features.compare.service import Comparisons
from control_plane.web.access import Caller, Services

router = APIRouter(tags=["Review"])


@router.get("/stats/compare")
async def compare_runs(
    gateway: Services, caller: Caller, question: Annotated[Question, Query()]
) -> Comparison:
    """A grade's mean by prompt version, model, agent or policy version, with 95% intervals."""
    return await gateway[Comparisons].compare(caller, question)
