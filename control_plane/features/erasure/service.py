"""Erasing a run, a user's runs, old runs or one memory write. Each erasure is itself an event."""

import json
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from typing import Any, Self

from pydantic import model_validator

from control_plane.domain.chain import with_stand_ins
from control_plane.domain.errors import Invalid
from control_plane.domain.events import ApprovalEnded, ApprovalRequested, MemoryErased, RunErased
from control_plane.domain.fold import fold
from control_plane.domain.keys import Key, Reach
from control_plane.domain.memory_policy import MEMORY_PREFIX
from control_plane.domain.model import Record, Written
from control_plane.domain.state import Run, RunKey
from control_plane.domain.text import Name, Why
from control_plane.domain.times import Duration, format_duration
from control_plane.features.erasure import stand_ins as erasure
from control_plane.features.memory.service import find_memory
from control_plane.features.runs.service import find_run
from control_plane.gateway import Service
from control_plane.indexing import Indexes
from trace_store import ledgers, log, projections, runs, settings, transmissions
from trace_store.tx import Tx

_AT_ONCE = 100
_FROM_THE_START = ["", "", ""]
_RETENTION_REACHED = "retention_reached"

Act = dict[str, Any]


class ErasureOrder(Written):
    """Exactly one of `user` and `olderThan`."""

    reason: Why
    """It is kept for good, so leave personal data out of it."""
    tenant_id: Name | None = None
    user: Name | None = None
    """Every run that acted for this `userOrEvent`. It needs the tenant."""
    older_than: Duration | None = None
    """Every run whose last activity is longer ago than this."""

    @model_validator(mode="after")
    def _one_target(self) -> Self:
        if (self.user is None) == (self.older_than is None):
            raise ValueError("give either user or olderThan")
        return self


class Erased(Record):
    runs: int


class Eraser(Service):
    async def run(self, caller: Key, run_id: str, tenant_id: str | None, reason: str) -> None:
        """With the runs below it, which were handed its content. Once erased, it starts no more."""
        caller.require()
        found = [await self._store.read(lambda tx: find_run(tx, caller.reach(tenant_id), run_id))]
        act = self._gateway.act_by(caller, reason)
        while found:
            await self._runs(found, act)
            for tenant, memory_id in await self._store.read(partial(_kept_by, found)):
                await self._copies(tenant, memory_id, act)
            found = await self._store.read(partial(_children_of, found))

    async def memory(self, caller: Key, memory_id: str, reason: str) -> None:
        """A runtime may do this too: it is the one that hears "forget that"."""
        caller.require("agent")
        record = await self._store.read(lambda tx: find_memory(tx, caller, memory_id))
        key, act = RunKey(record.tenant_id, record.run_id), self._gateway.act_by(caller, reason)

        await self._from_run(key, memory_id, act)  # from here on, no run can recall it
        await self._copies(key.tenant_id, memory_id, act)

    async def _copies(self, tenant_id: str, memory_id: str, act: Act) -> None:
        """Those in the runs that recalled it."""
        await self._gateway[Indexes].catch_up()
        source = MEMORY_PREFIX + memory_id
        for key in await self._store.read(lambda tx: runs.that_read(tx, tenant_id, source)):
            await self._from_run(key, memory_id, act)
        await self._store.shed_old_pages()

    async def _from_run(self, key: RunKey, memory_id: str, act: Act) -> None:
        def write(tx: Tx) -> None:
            ledgers.lock_run(tx, key)
            self._erase(tx, key, act, memory_id)

        await self._store.write(write)

    async def many(self, caller: Key, order: ErasureOrder) -> Erased:
        caller.require()
        reach, act = caller.reach(order.tenant_id), self._gateway.act_by(caller, order.reason)
        if order.older_than:
            count, _ = await self._older_than(reach, order.older_than, _FROM_THE_START, act)
            return Erased(runs=count)
        if reach.tenant_id is None:
            raise Invalid("tenantId", "two tenants can have a user of one name, so name the tenant")
        user, count = self._gateway.digest("user", order.user), 0
        while found := await self._store.read(lambda tx: runs.of_user(tx, reach, user, _AT_ONCE)):
            count += await self._runs(found, act)
        return Erased(runs=count)

    async def enforce_retention(self, retention: timedelta) -> None:
        """Goes on from where any replica last got to, so erased runs are not read again."""
        reached = await self._store.read(lambda tx: settings.get(tx, _RETENTION_REACHED))
        start = json.loads(reached) if reached else _FROM_THE_START
        act = {"by": "retention", "reason": f"Older than {format_duration(retention)}."}
        _, end = await self._older_than(Reach(), retention, start, act)
        if end != start:
            await self._store.write(
                lambda tx: settings.put(tx, _RETENTION_REACHED, json.dumps(end))
            )

    async def _older_than(
        self, reach: Reach, age: timedelta, after: list[str], act: Act
    ) -> tuple[int, list[str]]:
        cutoff, count = self._gateway.now() - age, 0
        while found := await self._store.read(
            partial(
                runs.last_active_before, reach=reach, cutoff=cutoff, after=after, limit=_AT_ONCE
            )
        ):
            due = [run for run in found if not run.erased_at or run.erased_at < run.updated_at]
            count += await self._runs(due, act, quiet_since=cutoff)
            after = runs.activity(found[-1])
        return count, after

    async def _runs(self, found: list[Run], act: Act, quiet_since: datetime | None = None) -> int:
        """One transaction each, so that no decision waits behind more than one run."""

        def erase(key: RunKey, tx: Tx) -> bool:
            run = ledgers.lock_run(tx, key).runs[key]
            has_woken = quiet_since is not None and run.updated_at >= quiet_since
            return not has_woken and self._erase(tx, key, act)

        count = sum([await self._store.write(partial(erase, run.key)) for run in found])
        if count:
            await self._store.shed_old_pages()
        return count

    def _erase(self, tx: Tx, key: RunKey, act: Act, memory_id: str | None = None) -> bool:
        """The run is locked. Returns whether it had anything left to erase."""
        before = log.chain(tx, key)
        chosen = before
        if memory_id:
            chosen = erasure.holding_memory(before, memory_id)
            chosen += erasure.recalling_memory(before, memory_id)
        stand_ins = {seq: body.to_json() for seq, body in erasure.stand_ins(chosen).items()}
        if not stand_ins:
            return False

        journal = self._gateway.journal(fold(before), key)
        asked = {e.body.approval.id for e in chosen if isinstance(e.body, ApprovalRequested)}
        for approval in journal.approvals():
            if approval.id in asked and approval.is_live(journal.now):
                journal.record(ApprovalEnded(approval_id=approval.id, status="withdrawn"))
        if memory_id:
            journal.record(MemoryErased(**act, stand_ins=stand_ins, memory_id=memory_id))
        else:
            outcome = erasure.ending_of(journal.run.outcome)
            journal.record(RunErased(**act, stand_ins=stand_ins, outcome=outcome))

        added = journal.ledger.events
        after = [replace(e, payload=None, salt=None) if e.seq in stand_ins else e for e in before]
        projections.replace(tx, before, with_stand_ins(after + added))
        bare = partial(erasure.bare_reply, memory_id=memory_id)
        transmissions.rewrite_replies(tx, key, bare)
        log.blank(tx, key, stand_ins)
        log.append(tx, added)
        return True


def _kept_by(found: list[Run], tx: Tx) -> list[tuple[str, str]]:
    return [
        (run.tenant_id, memory_id)
        for run in found
        for memory_id in erasure.kept_memories(log.chain(tx, run.key))
    ]


def _children_of(parents: list[Run], tx: Tx) -> list[Run]:
    return [child for parent in parents for child in runs.children(tx, parent.key)]
