"""Groups of runs compared by a grade."""

from typing import Literal

from fastapi import APIRouter, Response

from control_plane.console import forms
from control_plane.console.responses import PageRoute
from control_plane.console.visit import Visiting
from control_plane.detect.sensitive.masking import mask_text
from control_plane.domain.errors import Conflict, Invalid
from control_plane.domain.model import Written
from control_plane.domain.text import Name
from control_plane.domain.times import parse_duration
from control_plane.features.compare import wording
from control_plane.features.compare.axis import Axis
from control_plane.features.compare.model import By, Question
from control_plane.features.compare.service import Comparisons
from control_plane.features.predictions.service import Predictions
from control_plane.features.runs.spelling import Spelling
from control_plane.features.stats.model import GradedPeriod
from control_plane.web.problems import status_of

router = APIRouter(route_class=PageRoute)


class View(Written):
    grade: Name | None = None
    """Left out: the commonest."""
    by: By = "promptVersion"
    last: Literal["24h", "7d", "30d", "all"] = "30d"
    tenant_id: Name | None = None
    include_own: bool = False
    baseline: Name | None = None
    candidate: Name | None = None
    lower_is_better: bool = False
    during_rollout: bool = False


@router.get("/grades")
async def grades(visit: Visiting) -> Response:
    gateway, key = visit.gateway, visit.key
    view = await gateway[Spelling].of(key, forms.query(visit.request, View))
    names = await gateway[Comparisons].grade_names(key, view.tenant_id)
    view = view.model_copy(update={"grade": view.grade or next(iter(names), None)})
    since = None if view.last == "all" else visit.now - parse_duration(view.last)
    comparison, status, mistake = None, 200, None
    if view.grade:
        try:
            question = Question(**view.model_dump(exclude={"last"}), startedSince=since)
            comparison = await gateway[Comparisons].compare(key, question)
        except (Invalid, Conflict) as refusal:
            status, mistake = status_of(refusal), mask_text(str(refusal))
    made = GradedPeriod(tenantId=view.tenant_id, since=since, includeOwn=view.include_own)
    return await visit.page(
        "grades.html",
        status,
        view=view,
        since=since,
        names=names,
        comparison=comparison,
        mistake=mistake,
        scores=await gateway[Predictions].score(key, made),
        Axis=Axis,
        wording=wording,
    )
