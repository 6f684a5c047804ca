"""Counting what happened in a period."""

from datetime import UTC, datetime, timedelta

from control_plane.domain.errors import Invalid
from control_plane.domain.keys import Key
from control_plane.features.runs.spelling import Spelling
from control_plane.features.stats.model import Period, Stats
from control_plane.gateway import Service
from control_plane.indexing import Indexes
from trace_store import stats

_STATS_SECONDS = 60
_EARLIEST = datetime.min.replace(tzinfo=UTC)


class Statistics(Service):
    async def measure(self, caller: Key, period: Period) -> Stats:
        now = self._gateway.now()
        scope = scope_of(caller, await self._gateway[Spelling].of(caller, period), now)
        await self._gateway[Indexes].catch_up()
        return await self._store.report(
            lambda tx: stats.measure(tx, scope, now), caller.tenant_id, _STATS_SECONDS
        )


def scope_of(
    caller: Key, period: Period, now: datetime, span: timedelta | None = timedelta(days=1)
) -> stats.Scope:
    """`span` is how far back a period with no start reaches. `None` is for ever."""
    caller.require("auditor", "approver")
    reach, until = caller.reach(period.tenant_id), period.until or now
    since = period.since or until - min(span or timedelta.max, until - _EARLIEST)
    if since >= until:
        raise Invalid("since", "it must be before until")
    return stats.Scope(reach, since, until, period)
