"""The events that are not yet in the indexes of checks, results and words.

Those are written in bulk, from the log. They always hold exactly the events up to one position,
which moves in the same transaction, so a crash loses nothing.
"""

from typing import NamedTuple

from sqlalchemy import ColumnElement, Table, func, select

from control_plane.domain.chain import ADMIN_LOG, Event
from control_plane.domain.digests import Digester
from control_plane.domain.state import RunKey
from trace_store import check_index, log, run_text, settings
from trace_store.dialect import Lock
from trace_store.tables import events, runs, texts
from trace_store.tx import Tx, Values

Rows = dict[Table, list[Values]]

_INDEXED = "indexed_through"
_MOST_EVENTS, _MOST_CHARACTERS = 1000, 2**20


class Span(NamedTuple):
    after: int
    through: int
    characters: int

    @property
    def condition(self) -> ColumnElement[bool]:
        return events.c.position.between(self.after + 1, self.through)


class Batch(NamedTuple):
    span: Span
    events: list[Event]
    starts: dict[RunKey, str]
    erased: int
    """How many events of the span had been erased when it was read."""

    def rows(self, digest: Digester) -> Rows:
        known = [event for event in self.events if event.key in self.starts and _is_readable(event)]
        return check_index.rows_of(known, self.starts) | {texts: run_text.rows_of(known, digest)}


def indexed_through(tx: Tx) -> int:
    """An earlier schema was indexed with each commit."""
    position = settings.get(tx, _INDEXED)
    return log.head(tx) if position is None else int(position)


def hold(tx: Tx) -> int:
    """Keeps the indexes where they are until the transaction ends, and says where that is."""
    tx.lock(Lock.INDEXES, [[]])
    return indexed_through(tx)


def next_span(tx: Tx) -> Span | None:
    after = indexed_through(tx)
    sizes = select(events.c.position, func.length(events.c.payload)).order_by(events.c.position)
    through, characters = after, 0
    for row in tx.stream(sizes.where(events.c.position > after).limit(_MOST_EVENTS), at_once=100):
        through, characters = row[0], characters + (row[1] or 0)
        if characters >= _MOST_CHARACTERS:
            break
    return Span(after, through, characters) if through > after else None


def read(tx: Tx, span: Span) -> Batch:
    query = select(events).where(span.condition, events.c.run_id != ADMIN_LOG)
    found = [log.event_of(row) for row in tx.all(query)]
    erased = {event.key for event in found if event.payload is None}
    found = [event for event in found if event.key not in erased]
    for key in erased:  # for their stand-ins
        found += (e for e in log.chain(tx, key) if span.after < e.position <= span.through)
    return Batch(span, found, _starts(tx, {event.key for event in found}), _erased_in(tx, span))


def write(tx: Tx, batch: Batch, rows: Rows) -> None:
    """Unless someone else has, or an erasure has outdated it."""
    if hold(tx) == batch.span.after and _erased_in(tx, batch.span) == batch.erased:
        for table, each in rows.items():
            tx.upsert(table, each)
        settings.put(tx, _INDEXED, str(batch.span.through))


def _starts(tx: Tx, keys: set[RunKey]) -> dict[RunKey, str]:
    found = tx.lookup(runs, keys, only=("tenant_id", "run_id", "started_at"))
    return {RunKey(row.tenant_id, row.run_id): row.started_at for row in found}


def _erased_in(tx: Tx, span: Span) -> int:
    query = select(func.count()).where(span.condition, events.c.payload.is_(None))
    return int(tx.all(query)[0][0])


def _is_readable(event: Event) -> bool:
    """A damaged event is for `verify` to tell of, and must not hold back those after it."""
    try:
        return event.body is not None
    except ValueError:
        return False
