"""The event log: appending to it, and reading a chain back."""

import secrets
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import bindparam, select

from control_plane.domain.chain import ADMIN_LOG, Event, link, with_stand_ins
from control_plane.domain.events import Act, Payload
from control_plane.domain.state import RunKey
from trace_store import search_index
from trace_store import tables as t
from trace_store.dialect import Lock
from trace_store.rows import event_row
from trace_store.tx import Row, Tx


def append(tx: Tx, events: Sequence[Event]) -> None:
    """They get their positions as the transaction commits."""
    tx.events += map(event_row, events)


def append_acts(tx: Tx, tenant_id: str | None, now: datetime, *acts: Act) -> None:
    """Add to the admin log of a tenant, or to that of the whole gateway."""
    key = RunKey(tenant_id or "", ADMIN_LOG)
    tx.lock(Lock.ADMIN_LOG, [key])
    last = select(t.events.c.seq, t.events.c.hash).where(*_of(key))
    found = tx.all(last.order_by(t.events.c.seq.desc()).limit(1))
    seq, previous = (found[0].seq, found[0].hash) if found else (0, "")
    events = []
    for act in acts:
        events.append(link(key, seq + 1, previous, now, act, salt=secrets.token_hex(16)))
        seq, previous = events[-1].seq, events[-1].hash
    tx.insert(t.acts, search_index.act_rows(events))
    append(tx, events)


def chain(tx: Tx, key: RunKey) -> list[Event]:
    """A whole chain, ready to be folded."""
    return with_stand_ins(page(tx, key, after=0, limit=None))


def page(tx: Tx, key: RunKey, after: int, limit: int | None) -> list[Event]:
    query = select(t.events).where(*_of(key), t.events.c.seq > after)
    return [event_of(row) for row in tx.all(query.order_by(t.events.c.seq).limit(limit))]


def of_type(tx: Tx, key: RunKey, shape: type[Payload]) -> list[Event]:
    """Those of a chain's events, with stand-ins for any that were erased."""
    query = select(t.events).where(*_of(key), t.events.c.type == shape.type)
    found = [event_of(row) for row in tx.all(query.order_by(t.events.c.seq))]
    if all(event.payload for event in found):
        return found
    return [event for event in chain(tx, key) if event.type == shape.type]


def head(tx: Tx) -> int:
    """The last position that was committed. Every one before it was committed too."""
    return int(tx.all(select(t.log_head.c.position))[0].position)


def blank(tx: Tx, key: RunKey, seqs: Iterable[int]) -> None:
    """The one change ever made to an event: its payload and salt are removed."""
    statement = t.events.update().where(*_of(key), t.events.c.seq == bindparam("erased"))
    tx.each(statement.values(payload=None, salt=None), [{"erased": seq} for seq in seqs])


def event_of(row: Row) -> Event:
    return Event(
        tenant_id=row.tenant_id,
        run_id=row.run_id,
        seq=row.seq,
        format=row.format,
        type=row.type,
        at=datetime.fromisoformat(row.at),
        payload=row.payload,
        salt=row.salt,
        payload_digest=row.payload_digest,
        previous_hash=row.previous_hash,
        hash=row.hash,
        position=row.position,
    )


def _of(key: RunKey) -> tuple[Any, ...]:
    return t.events.c.tenant_id == key.tenant_id, t.events.c.run_id == key.run_id
