"""`esclusa search`."""

from typing import Annotated

import typer

from control_plane.domain.errors import Refusal
from control_plane.domain.words import compact, when
from control_plane.features.search.model import Findings
from control_plane.terminal import screen
from control_plane.terminal.options import AsJson, Tenant
from control_plane.terminal.remote import connect, path, show


def search(
    query: Annotated[str, typer.Argument(metavar="QUERY", help="Plain words.")] = "",
    agent: Annotated[str | None, typer.Option(help="The run's agent.")] = None,
    user: Annotated[str | None, typer.Option(help="Who the run acts for.")] = None,
    role: Annotated[list[str] | None, typer.Option(help="A role of the run.")] = None,
    prompt_version: Annotated[str | None, typer.Option(help="If the agent needs one.")] = None,
    run: Annotated[str | None, typer.Option(help="Search as this run, instead.")] = None,
    source: Annotated[list[str] | None, typer.Option(help="Only these, such as kb/*.")] = None,
    kind: Annotated[str | None, typer.Option(help="Only memories of this kind.")] = None,
    key: Annotated[str | None, typer.Option(help="Only the memory with this key.")] = None,
    tenant: Tenant = None,
    limit: Annotated[int, typer.Option(min=1, max=100, help="The most passages.")] = 5,
    as_json: AsJson = False,
) -> None:
    """Show what a run would find in documents and memory. Nothing is recorded."""
    if not (run or (agent and user)):
        raise typer.BadParameter("give --agent and --user, or --run")
    remote = connect()
    if run:  # an id that names no run would be taken for a new one
        remote.get(path("runs", run, "events"), tenantId=tenant, limit=1)
    who = {"runId": run, "tenantId": tenant, "agent": agent, "userOrEvent": user, "roles": role}
    wanted = {"query": query, "sources": source, "kind": kind, "key": key, "limit": limit}
    body = who | wanted | {"promptVersion": prompt_version, "dryRun": True}
    show(remote.send("POST", "/search", body), as_json, Findings, _passages)


def _passages(found: Findings) -> None:
    if stops := [reason.message for reason in found.reasons if reason.effect == "deny"]:
        raise Refusal("\n".join(["This run would be stopped before it searched.", *stops]))
    for passage in found.passages:
        about = f"  score {passage.score:.3g}, updated {when(passage.updated_at)}"
        screen.say(screen.bold(passage.source), screen.dim(about))
        if passage.metadata:
            screen.entry("", screen.dim(compact(passage.metadata)), width=2)
        screen.entry("", " ".join(passage.content.split()), width=2)
    for check in found.checks:
        for reason in (each for each in check.reasons if each.effect != "flag"):
            screen.say(screen.state(reason.effect), f" {check.subject}: {reason.message}")
    if not (found.passages or found.checks):
        screen.say("Nothing that this run may read matches.")
