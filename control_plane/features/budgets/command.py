"""`esclusa budgets`."""

from control_plane.domain.paging import Page
from control_plane.domain.times import format_duration
from control_plane.domain.words import when
from control_plane.features.budgets.model import BudgetUse
from control_plane.terminal import screen
from control_plane.terminal.options import AsJson, Limit, Tenant
from control_plane.terminal.remote import connect, show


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
    screen.table(headings, rows, empty="No shared budgets. A run's own totals are in its trace.")
