"""Counting what happened in a period."""

from datetime import UTC, datetime, timedelta

from control_plane.domain.errors import Invalid
from control_plane.domain.keys import Key
from control_plane.features.stats.model import Period, Stats
from control_plane.gateway import Service
from trace_store import stats

_STATS_SECONDS = 60
_EARLIEST = datetime.min.replace(tzinfo=UTC)


class Statistics(Service):
    async def measure(self, caller: Key, period: Period) -> Stats:
        caller.require("auditor", "approver")
        reach, now = caller.reach(period.tenant_id), self._gateway.now()
        until = period.until or now
        since = period.since or until - min(timedelta(days=1), until - _EARLIEST)
        if since >= until:
            raise Invalid("since", "it must be before until")
        return await self._store.report(
            lambda tx: stats.measure(tx, reach, since, until, now), caller.tenant_id, _STATS_SECONDS
        )
