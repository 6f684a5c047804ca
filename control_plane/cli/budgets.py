"""`esclusa budgets`."""

from control_plane.cli import terminal
from control_plane.cli.options import AsJson, Limit, Tenant
from control_plane.cli.remote import connect, show
from control_plane.cli.words import when
from control_plane.core.budgets import BudgetUse
from control_plane.core.queries import Page
from control_plane.core.times import format_duration


def budgets(tenant: Tenant = None, limit: Limit = 1000, as_json: AsJson = False) -> None:
    """Show each shared budget's use against its limit, fullest first."""
    answer = connect().get("/admin/budgets", tenantId=tenant, limit=limit)
    show(answer, as_json, Page[BudgetUse], _table)


def _table(page: Page[BudgetUse]) -> None:
    headings = ("counter", "per", "tenant", "holder", "used", "left", "window", "resets")
    rows = (
        (
            use.counter,
            use.per,
            use.tenant_id,
            use.holder,
            f"{use.used} of {use.limit}",
            str(use.left),
            format_duration(use.window) if use.window else None,
            when(use.resets_at),
        )
        for use in page.items
    )
    terminal.table(headings, rows, empty="No shared budgets. A run's own totals are in its trace.")
