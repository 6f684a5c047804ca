"""`esclusa runs`."""

from typing import Annotated

import typer

from control_plane.cli import terminal
from control_plane.cli.options import AsJson, Because, Limit, Tenant, past
from control_plane.cli.remote import confirm, connect, path, show
from control_plane.cli.timeline import print_timeline
from control_plane.cli.words import when
from control_plane.core.decisions import Decision, Ending, Status
from control_plane.core.queries import Page
from control_plane.core.text import clip
from control_plane.core.trace import ReferenceRunTrace, RunSummary

app = typer.Typer(name="runs", help="Find runs, read their traces and close them.")

RunId = Annotated[str, typer.Argument(metavar="RUN", help="The run's id.")]
_CHECK = "With one check that matches all of"


@app.command("list")
def list_runs(
    tenant: Tenant = None,
    agent: Annotated[str | None, typer.Option(help="Runs of this agent.")] = None,
    user: Annotated[str | None, typer.Option(help="Runs for this user or event.")] = None,
    status: Annotated[Status | None, typer.Option(help="Where the run stands now.")] = None,
    parent_run: Annotated[str | None, typer.Option(help="Runs that this run started.")] = None,
    since: Annotated[
        str | None,
        typer.Option(parser=past, metavar="TIME", help="Active since: 2h, a date or RFC 3339."),
    ] = None,
    until: Annotated[
        str | None, typer.Option(parser=past, metavar="TIME", help="Started before then.")
    ] = None,
    tool: Annotated[str | None, typer.Option(rich_help_panel=_CHECK)] = None,
    source: Annotated[str | None, typer.Option(rich_help_panel=_CHECK)] = None,
    policy: Annotated[str | None, typer.Option(rich_help_panel=_CHECK)] = None,
    code: Annotated[str | None, typer.Option(rich_help_panel=_CHECK)] = None,
    decision: Annotated[Decision | None, typer.Option(rich_help_panel=_CHECK)] = None,
    policy_version: Annotated[str | None, typer.Option(rich_help_panel=_CHECK)] = None,
    limit: Limit = 50,
    as_json: AsJson = False,
) -> None:
    """List runs, newest first."""
    answer = connect().page(
        "/runs",
        limit,
        tenantId=tenant,
        agent=agent,
        user=user,
        status=status,
        parentRunId=parent_run,
        since=since,
        until=until,
        tool=tool,
        source=source,
        policy=policy,
        code=code,
        decision=decision,
        policyVersion=policy_version,
    )
    show(answer, as_json, Page[RunSummary], _table)


@app.command("show")
def show_run(run_id: RunId, tenant: Tenant = None, as_json: AsJson = False) -> None:
    """Tell a run's story, from its goal to why it stopped."""
    answer = connect().get(path("runs", run_id), tenantId=tenant)
    show(answer, as_json, ReferenceRunTrace, print_timeline)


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
            terminal.state(run.final_status),
            when(run.started_at),
            clip(run.goal, 50),
        )
        for run in page.items
    )
    terminal.table(headings, rows, empty="No runs match.")
    if page.next_cursor:
        terminal.say(terminal.dim("There are more. Raise --limit to see them."))
