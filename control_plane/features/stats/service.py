"""Looking across runs: statistics, the audit log and memory records."""

from datetime import UTC, datetime, timedelta

from control_plane.domain.chain import Event
from control_plane.domain.errors import Invalid, NotFound
from control_plane.domain.events import Act
from control_plane.domain.keys import Key
from control_plane.domain.paging import AuditFilter, MemoryFilter, Page, Period
from control_plane.domain.trace import MemoryRecord
from control_plane.features.audit.model import AuditEntry
from control_plane.features.stats.model import Stats
from control_plane.gateway import Backend
from trace_store import feed, log, memories, stats
from trace_store.tx import Tx

_STATS_SECONDS = 60
_EARLIEST = datetime.min.replace(tzinfo=UTC)


class Review:
    def __init__(self, backend: Backend) -> None:
        self._backend, self._store = backend, backend.store

    async def stats(self, caller: Key, period: Period) -> Stats:
        caller.require("auditor", "approver")
        reach, now = caller.reach(period.tenant_id), self._backend.now()
        until = period.until or now
        since = period.since or until - min(timedelta(days=1), until - _EARLIEST)
        if since >= until:
            raise Invalid("since", "it must be before until")
        return await self._store.read(
            lambda tx: stats.measure(tx, reach, since, until, now), _STATS_SECONDS
        )

    async def audit(self, caller: Key, wanted: AuditFilter) -> Page[AuditEntry]:
        caller.require("auditor")
        reach, before = caller.reach(wanted.tenant_id), wanted.after_number()

        def read(tx: Tx) -> Page[AuditEntry]:
            found = feed.audit(tx, reach, wanted, before)
            events, cursor = wanted.cut(found, lambda event: [str(event.position)])
            return Page[AuditEntry](items=[_entry(tx, e) for e in events], next_cursor=cursor)

        return await self._store.read(read)

    async def memories(self, caller: Key, wanted: MemoryFilter) -> Page[MemoryRecord]:
        reach, after = caller.reach(wanted.tenant_id), wanted.after(2)
        owner = wanted.owner and self._backend.digest("user", wanted.owner)
        found = await self._store.read(
            lambda tx: memories.standing(tx, reach, owner, after, wanted.limit + 1)
        )
        items, cursor = wanted.cut(found, memories.position)
        return Page[MemoryRecord](items=items, next_cursor=cursor)

    async def memory(self, caller: Key, memory_id: str) -> MemoryRecord:
        return await self._store.read(lambda tx: find_memory(tx, caller, memory_id))


def find_memory(tx: Tx, caller: Key, memory_id: str) -> MemoryRecord:
    record = memories.get(tx, caller.reach(), memory_id)
    if record is None:
        raise NotFound(f"There is no memory write {memory_id}.")
    return record


def _entry(tx: Tx, event: Event) -> AuditEntry:
    if event.payload is None:
        event = log.chain(tx, event.key)[event.seq - 1]
    act = event.body
    if not isinstance(act, Act):
        act = Act.model_validate_json(event.payload or "")  # of a type from a newer release
    return AuditEntry(
        at=event.at,
        type=event.type,
        by=act.by,
        key_id=act.key_id,
        reason=act.reason,
        tenant_id=event.tenant_id or None,
        run_id=event.run_id or None,
        what=act.model_dump(mode="json", exclude={*Act.model_fields, "stand_ins"}),
    )
