"""The table by rule."""

from control_plane.domain.keys import Key
from control_plane.features.rules.model import RuleTable
from control_plane.features.runs.spelling import Spelling
from control_plane.features.stats.model import GradedPeriod
from control_plane.features.stats.service import scope_of
from control_plane.gateway import Service
from control_plane.indexing import Indexes
from trace_store import rule_records

_SECONDS = 60


class Rules(Service):
    async def table(self, caller: Key, period: GradedPeriod) -> RuleTable:
        period = await self._gateway[Spelling].of(caller, period)
        scope = scope_of(caller, period, self._gateway.now())
        await self._gateway[Indexes].catch_up()
        rules = await self._store.report(
            lambda tx: rule_records.measure(tx, scope, period.include_own),
            caller.tenant_id,
            _SECONDS,
        )
        return RuleTable(since=scope.since, until=scope.until, rules=rules)
