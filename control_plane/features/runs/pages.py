"""Finding a run, reading it, and taking it away as a test."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import get_args

from fastapi import APIRouter, Response
from pydantic import Field

from control_plane.console import forms
from control_plane.console.links import link
from control_plane.console.pager import TRAIL, pager_of
from control_plane.console.responses import PageRoute, redirect
from control_plane.console.visit import Visit, Visiting
from control_plane.detect.sensitive.masking import mask_text
from control_plane.domain.decisions import Decision, Status
from control_plane.domain.errors import Conflict, Invalid, Unavailable
from control_plane.domain.model import Written
from control_plane.domain.text import Name, some_of, trimmed
from control_plane.domain.trace import RunSummary
from control_plane.features.grades.grade_file import value_of
from control_plane.features.grades.model import Grade
from control_plane.features.grades.service import Grades
from control_plane.features.runs.model import RunFilter
from control_plane.features.runs.service import Runs
from control_plane.features.runs.spelling import Spelling
from control_plane.features.runs.timeline import timeline_of
from control_plane.policy.rehearsal.service import run_as_scenario
from control_plane.web.problems import status_of

router = APIRouter(route_class=PageRoute)

_COUNTING_SECONDS = 2


class RunName(Written):
    run_id: Name = Field(alias="id")
    tenant_id: Name | None = None


class RunView(RunName):
    brief: bool = False
    """Leaves out the steps in which everything was allowed."""
    done: bool = False


class Grading(Written):
    name: Name
    value: Name
    call_id: str | None = None
    step: int | None = None
    comment: str | None = None

    def grade(self) -> Grade:
        try:
            value = value_of(self.value)
        except ValueError as error:
            raise Invalid("value", str(error)) from None
        return forms.checked(Grade, self.to_json() | {"name": trimmed(self.name), "value": value})


@router.get("/runs")
async def runs(visit: Visiting) -> Response:
    sent = visit.request.query_params
    given = {name: text for name, text in sent.items() if text.strip() or name == TRAIL}
    if len(given) < len(sent):
        return redirect(link("/runs", **given))  # an address that is fit to share
    wanted, total = forms.query(visit.request, RunFilter, TRAIL), None
    page = await visit.gateway[Runs].list(visit.key, wanted)
    named = await _named_by(visit, wanted)
    is_only_an_id = len(named) == 1 and given.keys() == {"q"} and len(page.items) <= 1
    if is_only_an_id and all(run.run_id == named[0].run_id for run in page.items):
        return redirect(link("/run", id=named[0].run_id, tenantId=named[0].tenant_id))
    with suppress(Unavailable):  # the runs matter more than their number
        total = await visit.gateway[Runs].total(visit.key, wanted, _COUNTING_SECONDS)
    others = ("cursor", TRAIL, *visit.ignored)
    return await visit.page(
        "runs.html",
        wanted=wanted,
        filters={name: text for name, text in given.items() if name not in others},
        page=page,
        named=named,
        total=total,
        pager=pager_of(visit.request, page.next_cursor),
        statuses=get_args(Status),
        decisions=get_args(Decision),
    )


@router.get("/run")
async def run(visit: Visiting) -> Response:
    return await _run(visit)


@router.post("/run")
async def grade(visit: Visiting) -> Response:
    view = forms.query(visit.request, RunView)
    try:
        grade = forms.submitted(Grading, visit.form).grade()
        given = await visit.gateway[Grades].give(visit.key, view.run_id, view.tenant_id, grade)
    except Invalid as refusal:
        return await _run(visit, status_of(refusal), mask_text(str(refusal)))
    back = link("/run", id=view.run_id, tenantId=view.tenant_id, brief=int(view.brief), done=1)
    return redirect(f"{back}#step-{given.step}" if given.step else f"{back}#grades")


@router.get("/run/scenario")
async def scenario(visit: Visiting) -> Response:
    named = forms.query(visit.request, RunName)
    text = await run_as_scenario(visit.gateway, visit.key, named.run_id, named.tenant_id)
    file = re.sub(r"[^A-Za-z0-9_]+", "-", named.run_id).strip("-") or "run"
    download = {"Content-Disposition": f'attachment; filename="{file}.scenario.yaml"'}
    return Response(text, media_type="application/yaml", headers=download)


async def _named_by(visit: Visit, wanted: RunFilter) -> Sequence[RunSummary]:
    """The runs whose very id was searched for."""
    if not wanted.q:
        return []
    tenant_id = await visit.gateway[Spelling].tenant(visit.key, wanted.tenant_id)
    run_id = await visit.gateway[Spelling].name(visit.key, tenant_id, "run_id", wanted.q)
    return await visit.gateway[Runs].named(visit.key, run_id, tenant_id)


async def _run(visit: Visit, status: int = 200, mistake: str | None = None) -> Response:
    view = await visit.gateway[Spelling].of(visit.key, forms.query(visit.request, RunView))
    if len(named := await visit.gateway[Runs].named(visit.key, view.run_id, view.tenant_id)) > 1:
        return await visit.page("which_run.html", runs=named)
    damage = await visit.gateway[Runs].damage(visit.key, view.run_id, view.tenant_id)
    try:
        trace = await visit.gateway[Runs].trace(visit.key, view.run_id, view.tenant_id)
    except (ValueError, LookupError, TypeError):
        if not damage:
            raise
        problems = some_of(each.problem for each in damage)
        raise Conflict(f"This run does not verify, and cannot be read: {problems}.") from None
    return await visit.page(
        "run.html",
        status,
        run=trace,
        moments=timeline_of(trace),
        damage=damage,
        brief=view.brief,
        mistake=mistake,
    )
