"""`esclusa predictions`."""

from typing import Annotated

import typer

from control_plane.domain.grades import PredictionStatus
from control_plane.domain.model import JsonObject
from control_plane.domain.paging import Page
from control_plane.domain.text import clip
from control_plane.domain.words import compact, number, when
from control_plane.features.predictions.model import ListedPrediction, Scores
from control_plane.features.stats.period_options import with_period
from control_plane.terminal import screen
from control_plane.terminal.options import AsJson, IncludeOwn, Limit, OfAgent, Tenant
from control_plane.terminal.remote import connect, show

app = typer.Typer(
    name="predictions", help="See what agents expected, and how well they foresaw it."
)


@app.command("list")
def list_predictions(
    status: Annotated[PredictionStatus | None, typer.Option(help="`due` wants a grade.")] = None,
    tenant: Tenant = None,
    agent: OfAgent = None,
    name: Annotated[str | None, typer.Option(help="Those of this name.")] = None,
    limit: Limit = 50,
    as_json: AsJson = False,
) -> None:
    """List predictions, newest first."""
    wanted = {"status": status, "tenantId": tenant, "agent": agent, "name": name}
    show(connect().page("/predictions", limit, **wanted), as_json, Page[ListedPrediction], _table)


@app.command()
@with_period
def score(period: JsonObject, include_own: IncludeOwn = False, as_json: AsJson = False) -> None:
    """The Brier score and calibration, by agent and by prompt. Without --since, of all time."""
    answer = connect().get("/stats/predictions", **period, includeOwn=include_own)
    show(answer, as_json, Scores, _scores)


def _table(page: Page[ListedPrediction]) -> None:
    headings = ("run", "tenant", "name", "probability", "due", "status", "outcome", "statement")
    rows = (
        (
            made.run_id,
            made.tenant_id,
            made.name,
            None if made.probability is None else number(made.probability),
            when(made.due),
            made.status,
            None if made.outcome is None else compact(made.outcome) + " (own)" * bool(made.own),
            clip(made.statement, 60),
        )
        for made in page.items
    )
    screen.table(headings, rows, empty="No predictions match.", more=bool(page.next_cursor))


def _scores(scores: Scores) -> None:
    groups = [
        ("all", None, scores),
        *(("agent", each.value, each) for each in scores.by_agent),
        *(("prompt", each.value, each) for each in scores.by_prompt),
    ]
    briers = (
        (
            by,
            value,
            f"{s.predictions:,}",
            f"{s.scored:,}",
            None if s.brier is None else f"{s.brier:.3f}",
        )
        for by, value, s in groups
        if s.predictions
    )
    screen.table(("by", "name", "made", "scored", "brier"), briers, empty="No predictions match.")
    if not scores.predictions:
        return
    bins = (
        (
            by,
            value,
            f"{b.low:g} to {b.high:g}",
            f"{b.count:,}",
            f"{b.predicted:.0%}",
            f"{b.observed:.0%}",
        )
        for by, value, s in groups
        for b in s.calibration
    )
    screen.say()
    headings = ("by", "name", "probability", "scored", "predicted", "came true")
    screen.table(headings, bins, empty="None has a probability and a grade from someone else.")
