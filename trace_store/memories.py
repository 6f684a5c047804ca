"""Finding the records of memory writes."""

from sqlalchemy import select, tuple_

from control_plane.domain.keys import Reach
from control_plane.domain.times import stamp
from control_plane.features.memory.model import MemoryRecord
from trace_store.runs import within
from trace_store.tables import memories
from trace_store.tx import Tx


def get(tx: Tx, reach: Reach, memory_id: str) -> MemoryRecord | None:
    query = select(memories.c.state).where(memories.c.id == memory_id, *within(memories, reach))
    return next((MemoryRecord.model_validate_json(row.state) for row in tx.all(query)), None)


def position(record: MemoryRecord) -> list[str]:
    return [stamp(record.at), record.id]


def standing(
    tx: Tx, reach: Reach, owner_digest: str | None, after: list[str] | None, limit: int
) -> list[MemoryRecord]:
    owner, order = memories.c.owner_digest, (memories.c.at, memories.c.id)
    query = select(memories.c.state).where(*within(memories, reach))
    query = query.where(owner == owner_digest if owner_digest else owner.is_not(None))
    if after:
        query = query.where(tuple_(*order) < tuple(after))
    found = tx.all(query.order_by(*(column.desc() for column in order)).limit(limit))
    return [MemoryRecord.model_validate_json(row.state) for row in found]
