"""`esclusa keys`."""

from typing import Annotated

import typer

from control_plane.domain.keys import Key, Role
from control_plane.domain.paging import Page
from control_plane.domain.words import when
from control_plane.features.keys.model import IssuedKey
from control_plane.terminal import screen
from control_plane.terminal.options import AsJson, Because
from control_plane.terminal.remote import confirm, connect, path, show

app = typer.Typer(name="keys", help="Make, list and revoke API keys.")


@app.command()
def create(
    name: Annotated[str, typer.Argument(help="Who holds it. Its acts are recorded under this.")],
    role: Annotated[Role, typer.Option(help="What it may do.")],
    tenant: Annotated[str | None, typer.Option(help="Pin it to one tenant.")] = None,
    agent: Annotated[str | None, typer.Option(help="Pin it to one agent.")] = None,
    approver_role: Annotated[
        list[str] | None, typer.Option(help="A role that it approves for. May be repeated.")
    ] = None,
    reason: Because = "",
    as_json: AsJson = False,
) -> None:
    """Make a key, and print its secret this once."""
    wanted = {
        "name": name,
        "role": role,
        "tenantId": tenant,
        "agent": agent,
        "approverRoles": approver_role,
        "reason": reason,
    }
    show(connect().send("POST", "/admin/keys", wanted), as_json, IssuedKey, _secret)


@app.command("list")
def list_keys(as_json: AsJson = False) -> None:
    """List the keys, revoked ones too."""
    show(connect().get("/admin/keys"), as_json, Page[Key], _table)


@app.command()
def revoke(
    key_id: Annotated[str, typer.Argument(metavar="ID", help="As in `esclusa keys list`.")],
    reason: Because = "",
    as_json: AsJson = False,
) -> None:
    """Revoke a key, on every replica at once."""
    answer = connect().send("DELETE", path("admin", "keys", key_id), reason=reason)
    confirm(answer, as_json, f"Revoked {key_id}.")


def _secret(issued: IssuedKey) -> None:
    screen.say(f"Made the {issued.role} key {issued.id} for {issued.name}.")
    screen.say(f"Its secret, shown only this once: {issued.key}")


def _table(page: Page[Key]) -> None:
    headings = ("id", "name", "role", "tenant", "agent", "approves for", "created", "revoked")
    rows = (
        (
            key.id,
            key.name,
            key.role,
            key.tenant_id,
            key.agent,
            ", ".join(key.approver_roles),
            when(key.created_at),
            when(key.revoked_at),
        )
        for key in page.items
    )
    screen.table(headings, rows, empty="No keys.")
