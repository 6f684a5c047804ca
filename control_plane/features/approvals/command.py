"""`esclusa approvals`."""

from typing import Annotated, Literal

import typer

from control_plane.domain.approvals import Approval, ApprovalStatus
from control_plane.domain.delegation import chain_in_words
from control_plane.domain.paging import Page
from control_plane.domain.words import compact, when
from control_plane.features.approvals.model import ApprovalDetail
from control_plane.features.approvals.wording import for_a_person, names_of_sources
from control_plane.features.runs.story import in_words
from control_plane.terminal import screen
from control_plane.terminal.options import AsJson, Because, Limit, Tenant
from control_plane.terminal.remote import connect, path, show
from control_plane.terminal.screen import bold, dim, entry, fields, say, state, time_left

app = typer.Typer(name="approvals", help="See what waits for a person, and decide it.")

ApprovalId = Annotated[str, typer.Argument(metavar="ID", help="As in `esclusa approvals list`.")]


@app.command("list")
def list_approvals(
    status: Annotated[
        Literal[ApprovalStatus, "all"], typer.Option(help="Where they stand now.")
    ] = "pending",
    tenant: Tenant = None,
    run: Annotated[str | None, typer.Option(help="Those of this run.")] = None,
    role: Annotated[str | None, typer.Option(help="Those that this role decides.")] = None,
    limit: Limit = 50,
    as_json: AsJson = False,
) -> None:
    """List approvals, newest first."""
    wanted = None if status == "all" else status
    answer = connect().page(
        "/approvals", limit, status=wanted, tenantId=tenant, runId=run, role=role
    )
    show(answer, as_json, Page[Approval], _table)


@app.command("show")
def show_approval(approval_id: ApprovalId, as_json: AsJson = False) -> None:
    """Show the exact action, why it was held, and the evidence in its run."""
    show(connect().get(path("approvals", approval_id)), as_json, ApprovalDetail, _detail)


@app.command()
def approve(approval_id: ApprovalId, reason: Because = "", as_json: AsJson = False) -> None:
    """Let this one action happen, once."""
    _decide(approval_id, "approve", reason, as_json)


@app.command()
def reject(approval_id: ApprovalId, reason: Because = "", as_json: AsJson = False) -> None:
    """Refuse this action for the rest of its run. The model is told the reason."""
    _decide(approval_id, "reject", reason, as_json)


def _decide(approval_id: str, decision: str, reason: str, as_json: bool) -> None:
    ruling = {"decision": decision, "reason": reason}
    answer = connect().send("POST", path("approvals", approval_id, "decision"), ruling)
    show(answer, as_json, Approval, _summary)


def _table(page: Page[Approval]) -> None:
    headings = ("id", "status", "role", "subject", "tenant", "run", "user", "time left")
    rows = (
        (
            approval.id,
            state(approval.status),
            approval.role,
            approval.subject,
            approval.tenant_id,
            approval.run_id,
            approval.user_or_event,
            _time_left(approval),
        )
        for approval in page.items
    )
    screen.table(headings, rows, empty="No approvals match.", more=bool(page.next_cursor))


def _summary(approval: Approval) -> None:
    left, decided = _time_left(approval), f"by {approval.decided_by} at {when(approval.decided_at)}"
    fields(
        {
            "Approval": approval.id,
            "Status": state(approval.status),
            "Role": approval.role,
            "Time left": left and f"{left}, until {when(approval.expires_at)}",
            "Decided": approval.decided_by and decided,
            "Reason": approval.decision_reason,
        }
    )
    say()
    fields({"Action": f"{approval.boundary} {approval.subject}", "About": approval.description})
    for name, value in approval.proposal.items():
        entry("", dim(f"{name}: "), compact(value))


def _detail(approval: ApprovalDetail) -> None:
    _summary(approval)
    sources = names_of_sources(approval.evidence)
    for reason in approval.reasons:
        entry(bold("Held by"), in_words(for_a_person(reason, sources)))
    say()
    fields(
        {
            "Root goal": approval.root_goal,
            "Above": chain_in_words(approval.delegators),
            "Task" if approval.delegators else "Goal": approval.goal,
            "Asked by": f"{approval.user_or_event} of {approval.tenant_id}",
            "Run": f"{approval.run_id}, of the agent {approval.agent}",
        }
    )
    for excerpt in approval.evidence:
        trust = "trusted" if excerpt.trusted else "untrusted"
        source = f"the result of {excerpt.tool}" if excerpt.tool else excerpt.source
        entry(bold("Evidence"), dim(f"({trust}) {source}: "), excerpt.text)


def _time_left(approval: Approval) -> str | None:
    return time_left(approval.expires_at) if approval.status in ("pending", "approved") else None
