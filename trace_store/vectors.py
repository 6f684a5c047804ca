"""Which passages and memories have a vector. Each is stored under the model that made it."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, exists, select, tuple_

from control_plane.domain.memory_policy import MEMORY_PREFIX
from control_plane.domain.times import stamp
from control_plane.features.documents.model import Place
from control_plane.features.memory.model import MemoryRecord
from trace_store import nearest, settings, sketches
from trace_store.documents import DocumentKey
from trace_store.nearest import OF_A_MEMORY, Vector
from trace_store.tables import memories, passages, vectors
from trace_store.tx import Tx, Values

_LAST_MODEL = "embedding_model"
_PASSAGE = (passages.c.tenant_id, passages.c.source, passages.c.nth)
_MEMORY = (memories.c.tenant_id, memories.c.run_id, memories.c.id)


class Item(NamedTuple):
    place: Place
    text: str
    key: tuple[object, ...]
    """Of its own row, by which the lists are ordered."""


def prepare(tx: Tx, model: str) -> bool:
    """Make room for vectors. Returns whether another model was in use before."""
    settings.lock(tx, "schema")
    if (before := settings.get(tx, _LAST_MODEL)) is None:
        nearest.install(tx)
    settings.put(tx, _LAST_MODEL, model)
    return before not in (None, model)


def clear(tx: Tx) -> None:
    tenants = [row.tenant_id for row in tx.all(select(vectors.c.tenant_id).distinct())]
    tx.run(vectors.delete())
    sketches.outdate(tx, tenants)


def forget(tx: Tx, rows: Sequence[Values]) -> None:
    """The vectors of these rows of `memories`, by every model. The rows must be deleted first."""
    for row in rows:
        source = MEMORY_PREFIX + row["id"]
        tx.run(vectors.delete().filter_by(tenant_id=row["tenant_id"], source=source))


def passages_without(
    tx: Tx, model: str, after: Item | None, limit: int, of: DocumentKey | None = None
) -> list[Item]:
    query = select(*_PASSAGE, passages.c.content).where(_lacks(model, *_PASSAGE))
    if of:
        query = query.where(passages.c.tenant_id == of[0], passages.c.source == of[1])
    if after:
        query = query.where(tuple_(*_PASSAGE) > after.key)
    rows = tx.all(query.order_by(*_PASSAGE).limit(limit))
    return [Item(Place(*row[:3]), row.content, row[:3]) for row in rows]


def memories_without(
    tx: Tx,
    model: str,
    after: Item | None,
    limit: int,
    now: datetime,
    of: tuple[str, str] | None = None,
) -> list[Item]:
    """`of` is a tenant and the digest of an owner."""
    query = select(*_MEMORY, memories.c.state).where(
        memories.c.kept_until > stamp(now),
        _lacks(model, memories.c.tenant_id, MEMORY_PREFIX + memories.c.id, OF_A_MEMORY),
    )
    if of:  # sorted by its key, SQLite would read all of the tenant's memories
        query = query.where(memories.c.tenant_id + "" == of[0], memories.c.owner_digest == of[1])
    if after:
        query = query.where(tuple_(*_MEMORY) > after.key)
    return [
        Item(
            Place(row.tenant_id, MEMORY_PREFIX + row.id, OF_A_MEMORY),
            MemoryRecord.model_validate_json(row.state).as_text(),
            row[:3],
        )
        for row in tx.all(query.order_by(*_MEMORY).limit(limit))
    ]


def put(tx: Tx, model: str, made: Sequence[tuple[Item, Vector]]) -> None:
    """Not for a text that was changed or erased while the model ran."""
    nearest.put(tx, model, [(item.place, vector) for item, vector in made if _stands(tx, item)])


def _stands(tx: Tx, item: Item) -> bool:
    """Its row is held from here on, so whoever deletes that will also see the vector."""
    holds: ColumnElement[bool]
    if item.place.nth == OF_A_MEMORY:
        key, holds = _MEMORY, memories.c.kept_until.is_not(None)
    else:
        key, holds = _PASSAGE, passages.c.content == item.text
    query = select(key[0]).where(tuple_(*key) == item.key, holds)
    return bool(tx.all(query.with_for_update(read=True, skip_locked=True)))


def _lacks(model: str, *place: object) -> ColumnElement[bool]:
    equal = (column == value for column, value in zip(vectors.c, (*place, model), strict=True))
    return ~exists().where(*equal)
