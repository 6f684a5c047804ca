"""Reading the log across chains: in the order of commits, and as the audit log."""

from bisect import bisect_left
from collections.abc import Collection, Iterator
from datetime import datetime
from typing import Any

from sqlalchemy import and_, select

from control_plane.domain.chain import Event
from control_plane.domain.keys import Reach
from control_plane.domain.times import stamp
from control_plane.features.audit.model import AuditFilter
from trace_store.log import event_of, head
from trace_store.runs import Condition, any_row, same_run
from trace_store.tables import acts, events, runs
from trace_store.tx import Tx


def reachable(table: Any, reach: Reach) -> Iterator[Condition]:
    """For a table whose rows belong to a run, and so to that run's agent."""
    if reach.tenant_id:
        yield table.c.tenant_id == reach.tenant_id
    if reach.agent:
        own = runs.alias()
        yield any_row(same_run(own, table), own.c.agent == reach.agent)


def between(
    tx: Tx,
    reach: Reach,
    after: int,
    until: int,
    types: Collection[str] = (),
    limit: int | None = None,
) -> list[Event]:
    # The range is cut first, so that the cost of a page never depends on a tenant's history.
    span = select(events).where(events.c.position > after, events.c.position <= until)
    inner = span.order_by(events.c.position).limit(until - after).subquery()
    query = select(inner).where(*reachable(inner, reach))
    if types:
        query = query.where(inner.c.type.in_(types))
    return [event_of(row) for row in tx.all(query.order_by(inner.c.position).limit(limit))]


def last_position_before(tx: Tx, instant: datetime) -> int:
    def time_at(position: int) -> str:
        query = select(events.c.at).where(events.c.position >= position)
        return str(tx.all(query.order_by(events.c.position).limit(1))[0].at)

    return bisect_left(range(1, head(tx) + 1), stamp(instant), key=time_at)


def audit(tx: Tx, reach: Reach, wanted: AuditFilter, before: int | None) -> list[Event]:
    """Newest first, with one to spare."""
    same = and_(*(acts.c[name] == events.c[name] for name in ("tenant_id", "run_id", "seq")))
    query = select(events).select_from(acts.join(events, same)).where(*reachable(acts, reach))
    if wanted.type:
        query = query.where(events.c.type == wanted.type)
    if wanted.by:
        query = query.where(acts.c.actor == wanted.by)
    if wanted.since:
        query = query.where(acts.c.at >= stamp(wanted.since))
    if wanted.until:
        query = query.where(acts.c.at < stamp(wanted.until))
    if before:
        last = events.alias()
        at = select(last.c.at).where(last.c.position == before).scalar_subquery()
        query = query.where(acts.c.at <= at, (acts.c.at < at) | (events.c.position < before))
    query = query.order_by(acts.c.at.desc(), events.c.position.desc())
    return [event_of(row) for row in tx.all(query.limit(wanted.limit + 1))]
