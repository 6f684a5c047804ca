"""Reading the counters that a budget watches."""

from datetime import datetime

from sqlalchemy import select

from control_plane.core.budgets import Counter, window_seconds, window_start
from control_plane.core.keys import Reach
from control_plane.core.manifest import Budget
from control_plane.core.times import stamp
from trace_store.tables import counters
from trace_store.tx import Tx


def in_current_window(
    tx: Tx, reach: Reach, budget: Budget, now: datetime
) -> list[tuple[str, Counter]]:
    """Each counter with its tenant. A key pinned to an agent sees only that agent's own."""
    query = select(counters.c.tenant_id, counters.c.state).filter_by(
        counter=budget.counter,
        per=budget.per,
        window_seconds=str(window_seconds(budget.window)),
        starts_at=stamp(window_start(budget.window, now)),
    )
    if reach.tenant_id:
        query = query.filter_by(tenant_id=reach.tenant_id)
    if reach.agent:
        query = query.where(counters.c.per == "agent", counters.c.holder == reach.agent)
    return [(row.tenant_id, Counter.model_validate_json(row.state)) for row in tx.all(query)]
