"""`esclusa agents`."""

from typing import Annotated

import typer

from control_plane.domain.paging import Page
from control_plane.features.catalogue.model import ListedAgent
from control_plane.terminal import screen
from control_plane.terminal.options import AsJson, Tenant
from control_plane.terminal.remote import connect, show


def agents(
    agent: Annotated[str | None, typer.Option(help="Those that this one may delegate to.")] = None,
    role: Annotated[list[str] | None, typer.Option(help="A role of its run. Repeat it.")] = None,
    run: Annotated[str | None, typer.Option(help="Those that this run may delegate to.")] = None,
    skill: Annotated[str | None, typer.Option(help="Only those with this skill.")] = None,
    tenant: Tenant = None,
    as_json: AsJson = False,
) -> None:
    """List the agents that are not switched off, with their skills."""
    wanted = {"agent": agent, "role": role, "runId": run, "skill": skill, "tenantId": tenant}
    show(connect().get("/agents", **wanted), as_json, Page[ListedAgent], _table)


def _table(page: Page[ListedAgent]) -> None:
    rows = ((each.name, ", ".join(each.skills), each.description) for each in page.items)
    screen.table(("agent", "skills", "description"), rows, empty="No agents.")
