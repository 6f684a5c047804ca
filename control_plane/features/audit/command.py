"""`esclusa audit`."""

from typing import Annotated

import typer

from control_plane.domain.paging import Page
from control_plane.domain.words import compact, short_version, when
from control_plane.features.audit.model import AuditEntry
from control_plane.terminal import screen
from control_plane.terminal.options import AsJson, Limit, Tenant, time_option
from control_plane.terminal.remote import connect, show


def audit(
    tenant: Tenant = None,
    kind: Annotated[
        str | None, typer.Option("--type", help="One type of act, such as switch.set.")
    ] = None,
    by: Annotated[str | None, typer.Option(help="The name of the key that acted.")] = None,
    since: Annotated[str | None, time_option("From: 2h, a date or RFC 3339.")] = None,
    until: Annotated[str | None, time_option("Up to then.")] = None,
    limit: Limit = 50,
    as_json: AsJson = False,
) -> None:
    """List who changed what, and why. Newest first."""
    answer = connect().page(
        "/admin/audit", limit, tenantId=tenant, type=kind, by=by, since=since, until=until
    )
    show(answer, as_json, Page[AuditEntry], _table)


def _table(page: Page[AuditEntry]) -> None:
    headings = ("at", "by", "type", "tenant", "what", "reason")
    rows = (
        (when(act.at), act.by, act.type, act.tenant_id or "(all)", _subject(act), act.reason)
        for act in page.items
    )
    screen.table(headings, rows, empty="No acts match.", more=bool(page.next_cursor))


def _subject(act: AuditEntry) -> str:
    match act.what:
        case {"switch": {"kind": kind, "name": name}}:
            return f"{kind} {name}"
        case {"key": {"id": key_id, "name": name, "role": role}}:
            return f"{role} key {key_id} of {name}"
        case {"prompt": name, "version": version}:
            return f"prompt {name}@{version}"
        case {"prompt": name, "release": {"rollout": {"version": version, "share": share}}}:
            return f"prompt {name}@{version} for {share:.0%} of runs"
        case {"prompt": name, "release": {"active": version}}:
            return f"prompt {name}@{version}"
        case {"version": version}:
            return short_version(version)
        case {"approvalId": approval_id, "status": status}:
            return f"{approval_id} {status}"
        case {"source": source}:
            return f"document {source}"
        case {"memoryId": memory_id}:
            return str(memory_id)
    return f"run {act.run_id}" if act.run_id else compact(act.what)
