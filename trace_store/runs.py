"""Runs by their id, user, family and age."""

from collections.abc import Collection, Iterator
from datetime import datetime
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Select,
    Table,
    and_,
    case,
    func,
    literal_column,
    select,
    tuple_,
)

from control_plane.domain.keys import Reach
from control_plane.domain.state import Run, RunKey
from control_plane.domain.times import stamp
from trace_store.search_index import term
from trace_store.tables import runs, terms
from trace_store.tx import Row, Tx

Condition = ColumnElement[bool]


def within(table: Table, reach: Reach) -> Iterator[Condition]:
    if reach.tenant_id:
        yield table.c.tenant_id == reach.tenant_id
    if reach.agent:
        yield table.c.agent == reach.agent


def any_row(*conditions: Condition) -> Condition:
    """`EXISTS`, as one index probe a row. PostgreSQL would make a join of it, and read it all."""
    probe: Select[Any] = select(literal_column("1")).where(*conditions)
    return probe.limit(literal_column("1")).scalar_subquery().is_not(None)


def named(tx: Tx, reach: Reach, run_id: str) -> list[Run]:
    """More than one only if the reach spans tenants."""
    query = select(runs.c.state).where(runs.c.run_id == run_id, *within(runs, reach))
    return [Run.model_validate_json(row.state) for row in tx.all(query.limit(10))]


def has_any(tx: Tx, tenant_id: str) -> bool:
    return bool(tx.all(select(runs.c.run_id).filter_by(tenant_id=tenant_id).limit(1)))


def recent_labels(tx: Tx, reach: Reach, limit: int) -> list[Row]:
    """Each tenant, model and prompt that occur together in so many of the newest runs."""
    query = select(runs.c.tenant_id, runs.c.model, runs.c.prompt_version).where(
        *within(runs, reach)
    )
    newest = query.order_by(runs.c.started_at.desc()).limit(limit).subquery()
    return list(tx.all(select(newest).distinct()))


def any_with(tx: Tx, reach: Reach, field: str, value: str) -> bool:
    """Whether some run has this very value, for `run_id` or a field of the filter."""
    if field == "run_id":
        return bool(named(tx, reach, value))
    found = select(terms.c.run_id).where(terms.c.term == term(field, value))
    return bool(tx.all(found.where(*within(terms, Reach(reach.tenant_id))).limit(1)))


def by_key(tx: Tx, keys: Collection[RunKey]) -> list[Run]:
    return [Run.model_validate_json(row.state) for row in tx.lookup(runs, keys)]


def position(run: Run) -> list[str]:
    return [stamp(run.started_at), run.run_id, run.tenant_id]


def first_start(tx: Tx, reach: Reach, active_since: datetime) -> datetime | None:
    """When the oldest of the runs that were active since then began, or else its root."""
    root = runs.alias()
    is_root = and_(root.c.tenant_id == runs.c.tenant_id, root.c.run_id == runs.c.root_id)
    of_root = select(root.c.started_at).where(is_root).scalar_subquery()
    started = case((runs.c.root_id.is_(None), runs.c.started_at), else_=of_root)
    active = runs.c.updated_at >= stamp(active_since)
    [(earliest,)] = tx.all(select(func.min(started)).where(active, *within(runs, reach)))
    return datetime.fromisoformat(earliest) if earliest else None


def of_user(tx: Tx, reach: Reach, user_digest: str, limit: int) -> list[Run]:
    """Those that still name the user. An erased run does not."""
    query = select(runs.c.state).select_from(terms.join(runs, same_run(terms, runs)))
    query = query.where(terms.c.term == term("user", user_digest), *within(runs, reach))
    return [Run.model_validate_json(row.state) for row in tx.all(query.limit(limit))]


def above(tx: Tx, run: Run) -> list[Run]:
    return by_key(tx, [RunKey(run.tenant_id, link.run_id) for link in run.above])


def family(tx: Tx, run: Run) -> list[Run]:
    """Its root and every run below that, the oldest first."""
    if run.root_id is None:
        return [run]
    query = select(runs.c.state).filter_by(tenant_id=run.tenant_id, root_id=run.root_id)
    return sorted((Run.model_validate_json(row.state) for row in tx.all(query)), key=position)


def child_counts(tx: Tx, parents: Collection[RunKey]) -> dict[RunKey, int]:
    keys = {(key.tenant_id, term("delegated_by", key.run_id)): key for key in parents}
    by = (terms.c.tenant_id, terms.c.term)
    query = select(*by, func.count()).where(terms.c.term.in_({digest for _, digest in keys}))
    found = {(tenant_id, digest): n for tenant_id, digest, n in tx.all(query.group_by(*by))}
    return {key: found.get(name, 0) for name, key in keys.items()}


def children(tx: Tx, parent: RunKey) -> list[Run]:
    """The oldest first."""
    query = select(runs.c.state).select_from(terms.join(runs, same_run(terms, runs)))
    query = query.where(
        terms.c.tenant_id == parent.tenant_id, terms.c.term == term("delegated_by", parent.run_id)
    )
    found = tx.all(query.order_by(terms.c.started_at, terms.c.run_id))
    return [Run.model_validate_json(row.state) for row in found]


def that_read(tx: Tx, tenant_id: str, source: str) -> list[RunKey]:
    query = select(terms.c.run_id).filter_by(tenant_id=tenant_id, term=term("source", source))
    return [RunKey(tenant_id, row.run_id) for row in tx.all(query)]


def last_active_before(
    tx: Tx, reach: Reach, cutoff: datetime, after: list[str], limit: int
) -> list[Run]:
    """The longest quiet first, from just past the `activity` given."""
    order = (runs.c.updated_at, runs.c.tenant_id, runs.c.run_id)
    query = select(runs.c.state).where(runs.c.updated_at < stamp(cutoff), *within(runs, reach))
    query = query.where(runs.c.updated_at >= after[0], tuple_(*order) > tuple(after))
    return [Run.model_validate_json(r.state) for r in tx.all(query.order_by(*order).limit(limit))]


def activity(run: Run) -> list[str]:
    return [stamp(run.updated_at), run.tenant_id, run.run_id]


def same_run(one: Any, other: Any) -> Condition:
    return and_(one.c.tenant_id == other.c.tenant_id, one.c.run_id == other.c.run_id)
