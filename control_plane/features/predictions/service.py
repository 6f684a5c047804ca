"""Reading predictions. A step makes them, and a grade settles them."""

from control_plane.domain.keys import Key
from control_plane.domain.paging import Page
from control_plane.features.predictions.model import (
    ListedPrediction,
    PredictionFilter,
    Scores,
    scores_of,
)
from control_plane.features.stats.model import GradedPeriod
from control_plane.features.stats.service import scope_of
from control_plane.gateway import Service
from trace_store import predictions, tables

_SECONDS = 60


class Predictions(Service):
    async def list(self, caller: Key, wanted: PredictionFilter) -> Page[ListedPrediction]:
        reach, now = caller.reach(wanted.tenant_id), self._gateway.now()
        found = await self._store.read(lambda tx: predictions.search(tx, reach, wanted, now))
        items, cursor = wanted.cut(found, predictions.position)
        return Page[ListedPrediction](items=items, next_cursor=cursor)

    async def score(self, caller: Key, period: GradedPeriod) -> Scores:
        made = scope_of(caller, period, self._gateway.now(), span=None).of(tables.predictions)
        return await self._store.report(
            lambda tx: scores_of(predictions.cells(tx, made, period.include_own)),
            caller.tenant_id,
            _SECONDS,
        )
