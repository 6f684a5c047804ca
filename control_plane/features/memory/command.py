"""`esclusa memory`."""

from typing import Annotated

import typer

from control_plane.domain.paging import Page
from control_plane.domain.text import clip
from control_plane.domain.words import when
from control_plane.features.memory.model import MemoryRecord
from control_plane.terminal import screen
from control_plane.terminal.options import AsJson, Limit, Tenant
from control_plane.terminal.remote import connect, show

app = typer.Typer(name="memory", help="See what agents were allowed to remember.")


@app.command("list")
def list_memory(
    tenant: Tenant = None,
    owner: Annotated[str | None, typer.Option(help="What is kept for this user.")] = None,
    kind: Annotated[str | None, typer.Option(help="Only this kind.")] = None,
    key: Annotated[str | None, typer.Option(help="One memory, with those it corrected.")] = None,
    limit: Limit = 50,
    as_json: AsJson = False,
) -> None:
    """List the writes that were allowed and have not been erased, newest first."""
    answer = connect().page("/memory", limit, tenantId=tenant, owner=owner, kind=kind, key=key)
    show(answer, as_json, Page[MemoryRecord], _table)


def _table(page: Page[MemoryRecord]) -> None:
    headings = ("id", "tenant", "owner", "kind", "key", "privacy", "expires", "content")
    rows = (
        (
            write.id,
            write.tenant_id,
            write.owner,
            write.kind,
            write.key,
            write.privacy,
            "superseded" if write.superseded else when(write.expires_at),
            clip(write.content, 80),
        )
        for write in page.items
    )
    screen.table(headings, rows, empty="No memory writes match.", more=bool(page.next_cursor))
