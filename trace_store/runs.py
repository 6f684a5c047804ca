"""Finding runs."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, Table, and_, exists, or_, select, tuple_

from control_plane.core.digests import Digester
from control_plane.core.keys import Reach
from control_plane.core.queries import RunFilter
from control_plane.core.state import Run
from control_plane.core.times import stamp
from trace_store.search_index import term
from trace_store.tables import checks, runs, terms
from trace_store.tx import Tx

Condition = ColumnElement[bool]

# The first of these that a filter sets leads the search, so the rarest come first.
_TERMS = (
    "parent_run_id",
    "user",
    "source",
    "code",
    "policy",
    "tool",
    "decision",
    "policy_version",
    "agent",
)


class Moment(NamedTuple):
    now: datetime
    idle_since: datetime


def within(table: Table, reach: Reach) -> Iterator[Condition]:
    if reach.tenant_id:
        yield table.c.tenant_id == reach.tenant_id
    if reach.agent:
        yield table.c.agent == reach.agent


def named(tx: Tx, reach: Reach, run_id: str) -> list[Run]:
    """More than one only if the reach spans tenants."""
    query = select(runs.c.state).where(runs.c.run_id == run_id, *within(runs, reach))
    return [Run.model_validate_json(row.state) for row in tx.all(query.limit(10))]


def position(run: Run) -> list[str]:
    return [stamp(run.started_at), run.run_id, run.tenant_id]


def search(
    tx: Tx,
    reach: Reach,
    wanted: RunFilter,
    after: list[str] | None,
    digest: Digester,
    moment: Moment,
) -> list[Run]:
    """Newest first, from just past the `position` given, with one run to spare."""
    query: Select[Any] = select(runs.c.state).where(*within(runs, reach))
    lead = runs
    for digested in _terms_of(wanted, digest):
        if lead is runs:
            lead = terms
            query = query.select_from(terms.join(runs, _same_run(terms, runs)))
            query = query.where(terms.c.term == digested)
        else:
            also = terms.alias()
            listed = and_(_same_run(also, runs), also.c.started_at == runs.c.started_at)
            query = query.where(exists().where(listed, also.c.term == digested))
    if on_one_check := list(_check_conditions(wanted)):
        query = query.where(exists().where(_same_run(checks, runs), *on_one_check))
    if wanted.status:
        query = query.where(_has_status(wanted.status, stamp(moment.now), stamp(moment.idle_since)))
    if wanted.since:
        query = query.where(runs.c.updated_at >= stamp(wanted.since))
    if wanted.until:
        query = query.where(lead.c.started_at < stamp(wanted.until))
    order = (lead.c.started_at, lead.c.run_id, lead.c.tenant_id)
    if after:
        query = query.where(lead.c.started_at <= after[0], tuple_(*order) < tuple(after))
    found = tx.all(query.order_by(*(column.desc() for column in order)).limit(wanted.limit + 1))
    return [Run.model_validate_json(row.state) for row in found]


def _same_run(one: Any, other: Any) -> Condition:
    return and_(one.c.tenant_id == other.c.tenant_id, one.c.run_id == other.c.run_id)


def _terms_of(wanted: RunFilter, digest: Digester) -> Iterator[str]:
    for name in _TERMS:
        if value := getattr(wanted, name):
            yield term(name, digest("user", value) if name == "user" else value)


def _check_conditions(wanted: RunFilter) -> Iterator[Condition]:
    for name in ("policy", "code", "decision", "policy_version"):
        if value := getattr(wanted, name):
            yield checks.c[name] == value
    if wanted.source:
        yield and_(checks.c.boundary == "retrieval", checks.c.subject == wanted.source)
    if wanted.tool:
        operation = checks.c.subject + "." + checks.c.operation
        called = or_(checks.c.subject == wanted.tool, operation == wanted.tool)
        yield and_(checks.c.boundary == "tool", called)


def _has_status(status: str, now: str, idle_since: str) -> Condition:
    """`Run.standing`, in SQL."""
    if status == "needs_approval":
        return runs.c.waiting_until > now
    not_waiting = or_(runs.c.waiting_until.is_(None), runs.c.waiting_until <= now)
    stands = runs.c.outcome == status
    if status == "running":
        stands &= runs.c.updated_at > idle_since
    if status == "failed":
        stands |= and_(runs.c.outcome == "running", runs.c.updated_at <= idle_since)
    return and_(not_waiting, stands)
