"""Finding runs."""

from collections.abc import Callable, Collection, Iterator
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    FromClause,
    Select,
    Table,
    and_,
    case,
    func,
    literal_column,
    or_,
    select,
    true,
    tuple_,
)

from control_plane.domain.digests import Digester
from control_plane.domain.keys import Reach
from control_plane.domain.state import Run, RunKey
from control_plane.domain.times import stamp
from control_plane.features.runs.model import RunFilter, Total
from trace_store.grades import stands
from trace_store.search_index import term
from trace_store.tables import checks, grades, results, runs, terms
from trace_store.tx import Tx

Condition = ColumnElement[bool]

# The first of these that a filter sets leads the search, so the rarest come first.
_TERMS = ("argument", "parent_run_id", "user", "source", "code", "would_be", "policy", "tool")
_COMMON_TERMS = ("grade", "decision", "prompt_version", "policy_version", "model", "agent")
_FEW = 300


class Moment(NamedTuple):
    now: datetime
    idle_since: datetime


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


def search(
    tx: Tx,
    reach: Reach,
    wanted: RunFilter,
    after: list[str] | None,
    digest: Digester,
    moment: Moment,
) -> list[Run]:
    """Newest first, from just past the `position` given, with one run to spare."""
    digests = list(_terms_of(wanted, digest))
    conditions = [*within(runs, reach), *_run_conditions(wanted)]
    query: Select[Any] = select(runs.c.state)
    lead = runs
    if (few := _few_recent(tx, wanted, moment)) is not None:
        conditions.append(runs.c.started_at.in_(few))
    elif digests:
        lead = terms
        query = query.select_from(terms.join(runs, same_run(terms, runs)))
        conditions.append(terms.c.term == digests.pop(0))
        conditions += within(terms, Reach(reach.tenant_id))
    conditions += map(_has_term, digests)
    if wanted.until:
        conditions.append(lead.c.started_at < stamp(wanted.until))
    order = (lead.c.started_at, lead.c.run_id, lead.c.tenant_id)
    if after:
        conditions += [lead.c.started_at <= after[0], tuple_(*order) < tuple(after)]
    query = query.order_by(*(column.desc() for column in order)).limit(wanted.limit + 1)
    found = [
        Run.model_validate_json(row.state)
        for way in _ways_to_stand(wanted.status, moment)
        for row in tx.all(query.where(*conditions, way))
    ]
    return sorted(found, key=position, reverse=True)[: wanted.limit + 1]


def total(tx: Tx, reach: Reach, wanted: RunFilter, digest: Digester, moment: Moment) -> Total:
    def count(rows: Select[Any]) -> int:
        found = rows.where(*within(runs, reach), *meeting(wanted, digest, moment)).distinct()
        return int(tx.all(select(func.count()).select_from(found.subquery()))[0][0])

    def count_in(table: Table, conditions: Callable[..., Iterator[Condition]]) -> int:
        own = table.alias()  # `meeting` asks about the table itself
        rows = select(own.c.tenant_id, own.c.run_id, own.c.seq).join(runs, same_run(own, runs))
        return count(rows.where(*conditions(wanted, own)))

    by_check = wanted.checked_since and not wanted.result_of
    return Total(
        runs=count(select(runs.c.tenant_id, runs.c.run_id)),
        checks=count_in(checks, _check_conditions) if by_check else None,
        results=count_in(results, _result_conditions) if wanted.result_of else None,
    )


def matching(
    tx: Tx, keys: Collection[RunKey], wanted: RunFilter, digest: Digester, moment: Moment
) -> set[RunKey]:
    """Which of these runs the filter would find."""
    return _found_by(runs.c.run_id, tx, keys, meeting(wanted, digest, moment))


def related(tx: Tx, keys: Collection[RunKey]) -> set[RunKey]:
    """Which of these runs are in a family."""
    return _found_by(runs.c.run_id, tx, keys, [runs.c.root_id.is_not(None)])


def families_matching(
    tx: Tx, roots: Collection[RunKey], wanted: RunFilter, digest: Digester, moment: Moment
) -> set[RunKey]:
    """Which of these roots have a run in their family that the filter would find."""
    of_tenants = runs.c.tenant_id.in_({root.tenant_id for root in roots})
    return _found_by(runs.c.root_id, tx, roots, [of_tenants, *meeting(wanted, digest, moment)])


def meeting(wanted: RunFilter, digest: Digester, moment: Moment) -> list[Condition]:
    """The filter, as conditions on a row of `runs`."""
    return [
        or_(*_ways_to_stand(wanted.status, moment)),
        *_run_conditions(wanted),
        *map(_has_term, _terms_of(wanted, digest)),
        runs.c.started_at < stamp(wanted.until) if wanted.until else true(),
    ]


def having_used(table: Table, **labels: str | None) -> Iterator[Condition]:
    """The rows whose run has at some time sent each of these, such as a `model`."""
    if used := [_has_term(term(name, value)) for name, value in labels.items() if value]:
        yield and_(*used) if table is runs else any_row(same_run(table, runs), *used)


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


def _found_by(
    column: ColumnElement[str], tx: Tx, keys: Collection[RunKey], conditions: list[Condition]
) -> set[RunKey]:
    named = column.in_({key.run_id for key in keys})
    query = select(runs.c.tenant_id, column).where(named, *conditions).distinct()
    return {RunKey(*row) for row in tx.all(query)} & set(keys)


def _few_recent(tx: Tx, wanted: RunFilter, moment: Moment) -> list[str] | None:
    """The start times of the only runs that can match, if the filter is on now and they are few.

    The listing is in order of start, so without this it would read all of history to be sure that
    no old run is still active. When there are many, it fills its page long before that.
    """
    if wanted.status == "needs_approval":
        recent = runs.c.waiting_until > stamp(moment.now)
    elif wanted.status == "running":
        recent = runs.c.updated_at > stamp(moment.idle_since)
    elif since := _active_since(wanted):
        recent = runs.c.updated_at >= stamp(since)
    else:
        return None
    found = tx.all(select(runs.c.started_at).where(recent).limit(_FEW + 1))
    return [row.started_at for row in found] if len(found) <= _FEW else None


def _active_since(wanted: RunFilter) -> datetime | None:
    times = (wanted.since, wanted.checked_since, wanted.started_since)
    return max(filter(None, times), default=None)


def _run_conditions(wanted: RunFilter) -> Iterator[Condition]:
    if on_one_check := list(_check_conditions(wanted)):
        yield any_row(same_run(checks, runs), *on_one_check)
    if wanted.result_of:
        yield any_row(same_run(results, runs), *_result_conditions(wanted))
    if since := _active_since(wanted):
        yield runs.c.updated_at >= stamp(since)
    if wanted.started_since:
        yield runs.c.started_at >= stamp(wanted.started_since)
    if bounds := list(_grade_bounds(wanted)):
        yield any_row(same_run(grades, runs), grades.c.name == wanted.grade, *bounds, stands())


def _grade_bounds(wanted: RunFilter) -> Iterator[Condition]:
    if wanted.grade_value is not None:
        yield grades.c.value == wanted.grade_value
    if wanted.grade_min is not None:
        yield grades.c.value >= wanted.grade_min
    if wanted.grade_max is not None:
        yield grades.c.value <= wanted.grade_max


def _has_term(digested: str) -> Condition:
    also = terms.alias()
    listed = and_(same_run(also, runs), also.c.started_at == runs.c.started_at)
    return any_row(listed, also.c.term == digested)


def same_run(one: Any, other: Any) -> Condition:
    return and_(one.c.tenant_id == other.c.tenant_id, one.c.run_id == other.c.run_id)


def _terms_of(wanted: RunFilter, digest: Digester) -> Iterator[str]:
    for name in (*_TERMS, *_COMMON_TERMS):
        if value := getattr(wanted, name):
            yield term(name, digest("user", value) if name == "user" else value)


def _in_period(table: FromClause, wanted: RunFilter) -> Iterator[Condition]:
    if wanted.checked_since:
        yield table.c.at >= stamp(wanted.checked_since)
    if wanted.checked_until:
        yield table.c.at < stamp(wanted.checked_until)


def _result_conditions(wanted: RunFilter, results: FromClause = results) -> Iterator[Condition]:
    yield results.c.tool == wanted.result_of
    yield from _in_period(results, wanted)


def _check_conditions(wanted: RunFilter, checks: FromClause = checks) -> Iterator[Condition]:
    if not wanted.result_of and (period := list(_in_period(checks, wanted))):
        yield from period
        if not wanted.would_be:  # an observed rule on results or messages would stop a whole step
            yield checks.c.boundary != "step"
    for name in ("policy", "code", "decision", "effect", "policy_version"):
        if value := getattr(wanted, name):
            yield checks.c[name] == value
    if wanted.would_be == "any":
        yield checks.c.would_be.is_not(None)
    elif wanted.would_be:
        yield checks.c.would_be == wanted.would_be
    if wanted.argument:
        yield checks.c.arguments.contains(term("argument", wanted.argument))
    if wanted.source:
        yield and_(checks.c.boundary == "retrieval", checks.c.subject == wanted.source)
    if wanted.tool:
        operation = checks.c.subject + "." + checks.c.operation
        called = or_(checks.c.subject == wanted.tool, operation == wanted.tool)
        yield and_(checks.c.boundary == "tool", called)


def _ways_to_stand(status: str | None, moment: Moment) -> list[Condition]:
    """`Run.standing`, in SQL. Each way is searched alone, so that each can follow its index."""
    now, idle_since = stamp(moment.now), stamp(moment.idle_since)
    if status is None:
        return [true()]
    if status == "needs_approval":
        return [runs.c.waiting_until > now]
    not_waiting = or_(runs.c.waiting_until.is_(None), runs.c.waiting_until <= now)
    ways = [runs.c.outcome == status]
    if status == "running":
        ways = [ways[0] & (runs.c.updated_at > idle_since)]
    if status == "failed":
        ways.append(and_(runs.c.outcome == "running", runs.c.updated_at <= idle_since))
    return [way & not_waiting for way in ways]
