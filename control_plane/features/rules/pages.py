"""How each rule has done, and what those on trial would have."""

from collections.abc import Iterator
from typing import NamedTuple

from fastapi import APIRouter, Response

from control_plane.console import forms
from control_plane.console.responses import PageRoute
from control_plane.console.visit import Visiting
from control_plane.domain.decisions import Reason, would_stop
from control_plane.domain.trace import ReferenceRunTrace
from control_plane.features.rules.service import Rules
from control_plane.features.runs.model import RunFilter
from control_plane.features.runs.service import Runs
from control_plane.features.runs.spelling import Spelling
from control_plane.features.runs.timeline import timeline_of
from control_plane.features.stats.model import Recent
from control_plane.features.stats.service import Statistics

router = APIRouter(route_class=PageRoute)

_EXAMPLES = 10


class Finding(NamedTuple):
    step: int
    proposal: str
    reasons: list[Reason]


@router.get("/rules")
async def rules(visit: Visiting) -> Response:
    view = await visit.gateway[Spelling].of(visit.key, forms.query(visit.request, Recent))
    table = await visit.gateway[Rules].table(visit.key, view.period(visit.now))
    return await visit.page("rules.html", view=view, table=table)


@router.get("/trial")
async def trial(visit: Visiting) -> Response:
    gateway, key = visit.gateway, visit.key
    view = await gateway[Spelling].of(key, forms.query(visit.request, Recent))
    stats = await gateway[Statistics].measure(key, view.period(visit.now))
    stopped = RunFilter(
        tenantId=view.tenant_id,
        wouldBe="any",
        checkedSince=stats.since,
        checkedUntil=stats.until,
        limit=_EXAMPLES,
    )
    traces = (await gateway[Runs].traces(key, stopped)).items
    policy = (await gateway.policy.refresh()).policy
    names = [name for each in policy.names.values() for name in each]
    return await visit.page(
        "trial.html",
        view=view,
        stats=stats,
        examples=[(trace, next(_findings(trace))) for trace in traces],
        observed=[name for name in names if policy.manifest.observes(name)],
        enforced=[name for name in names if not policy.manifest.observes(name)],
    )


def _findings(trace: ReferenceRunTrace) -> Iterator[Finding]:
    """In order. Only the first is sure: enforced, it would have changed what came after."""
    for moment in timeline_of(trace):
        if moment.step and (reasons := would_stop(moment.step.reasons)):
            yield Finding(moment.step.step, "everything in the step", reasons)
        for proposal in moment.proposals:
            if reasons := would_stop(proposal.check.reasons):
                yield Finding(proposal.check.step, proposal.words, reasons)
