"""Reading the counters that a budget watches."""

import heapq
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

from sqlalchemy import select

from control_plane.domain.budgets import window_seconds, window_start
from control_plane.domain.keys import Reach
from control_plane.domain.manifest import Budget
from control_plane.domain.text import ERASED
from control_plane.domain.times import stamp
from trace_store import runs
from trace_store.tables import counters
from trace_store.tx import Tx


class Held(NamedTuple):
    tenant_id: str
    holder: str
    used: Decimal


def fullest(tx: Tx, reach: Reach, budget: Budget, now: datetime, limit: int) -> list[Held]:
    """In the current window. A key pinned to an agent sees only that agent's own."""
    query = select(counters).filter_by(
        counter=budget.counter,
        per=budget.per,
        window_seconds=str(window_seconds(budget.window)),
        starts_at=stamp(window_start(budget.window, now)),
    )
    if reach.tenant_id:
        query = query.filter_by(tenant_id=reach.tenant_id)
    if reach.agent:
        query = query.where(counters.c.per == "agent", counters.c.holder == reach.agent)
    found = (Held(row.tenant_id, row.holder, Decimal(row.used)) for row in tx.all(query))
    top = heapq.nlargest(limit, found, key=lambda held: held.used)
    return [held._replace(holder=_name(tx, budget, held)) for held in top]


def _name(tx: Tx, budget: Budget, held: Held) -> str:
    """A user's counter knows only a digest. The name is in their runs, until those are erased."""
    if budget.per != "user":
        return held.holder or held.tenant_id
    named = runs.of_user(tx, Reach(held.tenant_id), held.holder, limit=1)
    return named[0].user if named else ERASED
