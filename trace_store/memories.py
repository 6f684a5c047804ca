"""The records of memory writes, and the memories that are kept."""

from collections.abc import Callable
from contextlib import closing
from datetime import datetime
from itertools import islice

from sqlalchemy import Boolean, literal_column, select, tuple_

from control_plane.domain.keys import Reach
from control_plane.domain.times import stamp
from control_plane.features.memory.model import MemoryRecord
from trace_store.probes import SUPERSEDED
from trace_store.runs import within
from trace_store.tables import memories
from trace_store.tx import Row, Tx

_IS_SUPERSEDED = literal_column(f"(memories.key_digest IS NOT NULL AND {SUPERSEDED})", Boolean)
_ORDER = (memories.c.at, memories.c.id)
_NEWEST_FIRST = select(memories.c.state, _IS_SUPERSEDED.label("superseded")).order_by(
    *(column.desc() for column in _ORDER)
)


def get(tx: Tx, reach: Reach, memory_id: str) -> MemoryRecord | None:
    query = _NEWEST_FIRST.where(memories.c.id == memory_id, *within(memories, reach))
    return next(map(_record, tx.all(query)), None)


def position(record: MemoryRecord) -> list[str]:
    return [stamp(record.at), record.id]


def standing(
    tx: Tx,
    reach: Reach,
    owner_digest: str | None,
    after: list[str] | None,
    limit: int,
    is_wanted: Callable[[MemoryRecord], bool],
) -> list[MemoryRecord]:
    owner = memories.c.owner_digest
    query = _NEWEST_FIRST.where(*within(memories, reach))
    query = query.where(owner == owner_digest if owner_digest else owner.is_not(None))
    if after:
        query = query.where(tuple_(*_ORDER) < tuple(after))
    with closing(tx.stream(query, at_once=limit)) as rows:
        return list(islice(filter(is_wanted, map(_record, rows)), limit))


def kept(
    tx: Tx, tenant_id: str, owner_digest: str, now: datetime, limit: int
) -> list[MemoryRecord]:
    """The newest of those that can be recalled."""
    query = _NEWEST_FIRST.where(
        memories.c.tenant_id == tenant_id,
        memories.c.owner_digest == owner_digest,
        memories.c.kept_until > stamp(now),
        ~_IS_SUPERSEDED,
    )
    return [_record(row) for row in tx.all(query.limit(limit))]


def _record(row: Row) -> MemoryRecord:
    record = MemoryRecord.model_validate_json(row.state)
    return record.model_copy(update={"superseded": True}) if row.superseded else record
