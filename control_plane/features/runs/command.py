"""`esclusa runs`."""

from typing import Annotated

import typer

from control_plane.domain.decisions import Ending
from control_plane.domain.model import JsonObject
from control_plane.domain.paging import Page
from control_plane.domain.text import clip
from control_plane.domain.trace import ReferenceRunTrace, RunSummary
from control_plane.domain.words import when
from control_plane.features.runs.filter_options import with_run_filters
from control_plane.features.runs.report import incident_report
from control_plane.features.runs.story import print_timeline
from control_plane.terminal import screen
from control_plane.terminal.options import AsJson, Because, Limit, Output, RunId, Tenant
from control_plane.terminal.output import export, writing
from control_plane.terminal.remote import confirm, connect, parse, path, show

app = typer.Typer(
    name="runs", help="Find runs, read, report and export their traces, and close them."
)


@app.command("list")
@with_run_filters
def list_runs(wanted: JsonObject, limit: Limit = 50, as_json: AsJson = False) -> None:
    """List runs, newest first."""
    answer = connect().page("/runs", limit, **wanted)
    show(answer, as_json, Page[RunSummary], _table)


@app.command("show")
def show_run(run_id: RunId, tenant: Tenant = None, as_json: AsJson = False) -> None:
    """Tell a run's story, from its goal to why it stopped."""
    answer = connect().get(path("runs", run_id), tenantId=tenant)
    show(answer, as_json, ReferenceRunTrace, print_timeline)


@app.command()
def report(run_id: RunId, tenant: Tenant = None, output: Output = None) -> None:
    """Write an incident report in Markdown, from the run's trace alone."""
    trace = parse(ReferenceRunTrace, connect().get(path("runs", run_id), tenantId=tenant))
    with writing(output) as file:
        file.write(incident_report(trace))
    if output:
        screen.note(f"Wrote {output}.")


@app.command("export")
@with_run_filters
def export_runs(wanted: JsonObject, output: Output = None) -> None:
    """Write the trace of every run that matches as JSON Lines, newest first."""
    export(connect().stream("/export", **wanted), "run", output)


@app.command("to-test")
def to_test(
    run_id: RunId,
    tenant: Tenant = None,
    until_step: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="End with this step, as `runs show` numbers them."),
    ] = None,
    output: Output = None,
) -> None:
    """Write a run as a scenario for `esclusa policy test`."""
    answer = connect().get(path("runs", run_id, "scenario"), tenantId=tenant, untilStep=until_step)
    with writing(output) as file:
        file.write(answer["yaml"])
    if output:
        screen.note(f"Wrote {output}.")


@app.command()
def close(
    run_id: RunId,
    status: Annotated[Ending, typer.Option(help="How it ended.")],
    reason: Because,
    tenant: Tenant = None,
    as_json: AsJson = False,
) -> None:
    """End a run for good, and withdraw its open approvals."""
    closing = {"status": status, "reason": reason}
    answer = connect().send("POST", path("runs", run_id, "close"), closing, tenantId=tenant)
    confirm(answer, as_json, f"Closed {run_id} as {status}.")


def _table(page: Page[RunSummary]) -> None:
    headings = ("run", "tenant", "agent", "user", "status", "started", "goal")
    rows = (
        (
            run.run_id,
            run.tenant_id,
            run.agent,
            run.user_or_event,
            screen.state(run.final_status),
            when(run.started_at),
            clip(run.goal, 50),
        )
        for run in page.items
    )
    screen.table(headings, rows, empty="No runs match.", more=bool(page.next_cursor))
