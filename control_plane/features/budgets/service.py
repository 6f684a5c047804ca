"""Use against limit, for each budget of the active policy."""

from datetime import datetime
from decimal import Decimal

from control_plane.domain.budgets import as_number, left, resets_at
from control_plane.domain.keys import Key
from control_plane.domain.manifest import Budget
from control_plane.features.budgets.model import BudgetUse
from control_plane.gateway import Service
from trace_store import counters
from trace_store.tx import Tx


class Budgets(Service):
    async def list(self, caller: Key, tenant_id: str | None, limit: int) -> list[BudgetUse]:
        """The fullest first. A run's own totals are in its trace, not here."""
        caller.require("auditor")
        reach, now = caller.reach(tenant_id), self._gateway.now()
        manifest = (await self._gateway.policy.refresh()).policy.manifest
        shared = [budget for budget in manifest.budgets if budget.is_shared]

        def read(tx: Tx) -> list[BudgetUse]:
            uses = []
            for budget in shared:
                found = counters.fullest(tx, reach, budget, now, limit)
                uses += [_use(budget, now, each) for each in found] or [_use(budget, now)]
            return uses

        uses = await self._store.read(read)
        return sorted(uses, key=lambda use: use.left / use.limit if use.limit else 0)[:limit]


def _use(budget: Budget, now: datetime, held: counters.Held | None = None) -> BudgetUse:
    tenant_id, holder, used = held or (None, None, Decimal(0))
    return BudgetUse(
        counter=budget.counter,
        per=budget.per,
        window=budget.window,
        tenant_id=tenant_id,
        holder=holder,
        limit=as_number(budget.limit),
        used=as_number(used),
        left=as_number(left(budget.limit, used)),
        resets_at=resets_at(budget, now),
    )
