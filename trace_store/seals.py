"""Stored seals, and what they are made from."""

from collections.abc import Iterator

from sqlalchemy import select

from control_plane.domain.seals import Head, Seal
from trace_store import settings
from trace_store.tables import events, seals
from trace_store.tx import Tx


def lock_last(tx: Tx) -> Seal | None:
    settings.lock(tx, "seals")
    found = tx.all(
        select(seals).order_by(seals.c.tenant_id.desc(), seals.c.last_position.desc()).limit(1)
    )
    return Seal(statement=found[0].statement, signature=found[0].signature) if found else None


def add(tx: Tx, seal: Seal) -> None:
    tx.insert(
        seals, [{"tenant_id": "", "last_position": seal.says.last_position, **seal.model_dump()}]
    )


def past(tx: Tx, position: int = 0, limit: int | None = None) -> Iterator[Seal]:
    query = select(seals).where(seals.c.tenant_id == "", seals.c.last_position > position)
    for row in tx.stream(query.order_by(seals.c.last_position).limit(limit), at_once=10):
        yield Seal(statement=row.statement, signature=row.signature)


def events_in(tx: Tx, first: int, last: int) -> list[Head]:
    query = select(*(events.c[name] for name in Head._fields))
    query = query.where(events.c.position.between(first, last)).order_by(events.c.position)
    return [Head(*row) for row in tx.all(query)]
