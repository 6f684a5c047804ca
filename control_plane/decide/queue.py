"""Steps that are waiting anyway share a transaction. A lone one never waits for company."""

import asyncio
import logging
import time

from control_plane.decide.commit import Job, Result, decide_together
from control_plane.domain.errors import Unavailable
from control_plane.gateway import Gateway
from trace_store.dialect import StoreDown

_LARGEST_GROUP = 64
_MOST_PROPOSALS = 256

log = logging.getLogger(__name__)

_Waiting = dict[Job, "asyncio.Future[Result]"]


class StepQueue:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        # Some writers stay free, so that a kill switch never queues behind the work it must stop.
        self._lanes = max(1, gateway.store.dialect.writers // 2)
        self._waiting: _Waiting = {}
        self._running: set[asyncio.Task[None]] = set()
        self._busy: set[object] = set()

    async def decide(self, job: Job) -> Result:
        if self.depth() >= (limit := self._gateway.settings.max_queue):
            raise Unavailable(f"{limit} steps are already waiting. Try again shortly.")
        result = self._waiting[job] = asyncio.Future[Result]()
        self._fill_lanes()
        return await asyncio.shield(result)

    def depth(self) -> int:
        return len(self._waiting)

    async def drain(self) -> None:
        while self._running:
            await asyncio.wait(self._running)

    def _fill_lanes(self) -> None:
        if self._waiting and len(self._running) < self._lanes:
            self._running.add(asyncio.create_task(self._work()))

    async def _work(self) -> None:
        try:
            while group := self._next_group():
                try:
                    await self._settle(group)
                finally:
                    self._busy.difference_update(name for job in group for name in _claims(job))
        finally:
            self._running.discard(asyncio.current_task())

    def _next_group(self) -> _Waiting:
        group: list[Job] = []
        proposals = 0
        for job in self._waiting:
            if self._busy.isdisjoint(_claims(job)) and (not group or _may_join(group[0], job)):
                self._busy.update(_claims(job))
                group.append(job)
                proposals += len(job.prepared.cases)
            if len(group) == _LARGEST_GROUP or proposals >= _MOST_PROPOSALS:
                break
        return {job: self._waiting.pop(job) for job in group}

    async def _settle(self, group: _Waiting) -> None:
        try:
            results = await decide_together(self._gateway, list(group))
        except StoreDown as error:
            for future in (group | self._overdue()).values():
                future.set_result(error)
        except Exception as error:
            if len(group) == 1:
                next(iter(group.values())).set_exception(error)
                return
            log.exception("A group of steps failed, so each is tried alone.")
            for job, future in group.items():
                await self._settle({job: future})
        else:
            for future, result in zip(group.values(), results, strict=True):
                future.set_result(result)

    def _overdue(self) -> _Waiting:
        """Those that have waited out one time-out already are not made to sit through the next."""
        limit = time.monotonic() - self._gateway.settings.store_seconds
        return {job: self._waiting.pop(job) for job in list(self._waiting) if job.since <= limit}


def _claims(job: Job) -> list[object]:
    return [job.prepared.run, *([("transmission", job.transmission)] if job.transmission else [])]


def _may_join(first: Job, other: Job) -> bool:
    """An atomic step goes alone: it rehearses on a copy, which others' spending would outdate."""
    atomic = first.prepared.step.atomic or other.prepared.step.atomic
    return first.loaded is other.loaded and not atomic
