"""The runs that a `RunFilter` finds."""

from collections.abc import Callable, Collection, Iterator
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    FromClause,
    Select,
    Table,
    and_,
    exists,
    false,
    func,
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
from trace_store import run_text
from trace_store.grades import ruling_on, stands
from trace_store.runs import Condition, any_row, position, same_run, within
from trace_store.search_index import term
from trace_store.tables import checks, grades, results, runs, terms, texts
from trace_store.tx import Tx

# The first of these that a filter sets leads the search, so the rarest come first.
_TERMS = ("argument", "parent_run_id", "user", "source", "code", "would_be", "policy", "tool")
_COMMON_TERMS = ("grade", "decision", "prompt_version", "policy_version", "model", "agent")
_FEW = 300


class Moment(NamedTuple):
    now: datetime
    idle_since: datetime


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
    conditions = [*within(runs, reach), *_run_conditions(wanted, digest)]
    query: Select[Any] = select(runs.c.state)
    lead = runs
    if (few := _few_recent(tx, wanted, moment)) is not None:
        conditions.append(runs.c.started_at.in_(few))
    elif by_word := _few_with_words(tx, wanted, digest):
        conditions += by_word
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
    narrowed = [*within(runs, reach), *_few_with_words(tx, wanted, digest)]

    def count(rows: Select[Any]) -> int:
        found = rows.where(*narrowed, *meeting(wanted, digest, moment)).distinct()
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
        *_run_conditions(wanted, digest),
        *map(_has_term, _terms_of(wanted, digest)),
        runs.c.started_at < stamp(wanted.until) if wanted.until else true(),
    ]


def having_used(table: Table, **labels: str | None) -> Iterator[Condition]:
    """The rows whose run has at some time sent each of these, such as a `model`."""
    if used := [_has_term(term(name, value)) for name, value in labels.items() if value]:
        yield and_(*used) if table is runs else any_row(same_run(table, runs), *used)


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


def _few_with_words(tx: Tx, wanted: RunFilter, digest: Digester) -> list[Condition]:
    return list(run_text.narrowing(tx, run_text.sought_by(wanted.q or "", digest)))


def _active_since(wanted: RunFilter) -> datetime | None:
    times = (wanted.since, wanted.checked_since, wanted.started_since)
    return max(filter(None, times), default=None)


def _run_conditions(wanted: RunFilter, digest: Digester) -> Iterator[Condition]:
    if wanted.q and not wanted.q.isspace():
        words = run_text.sought_by(wanted.q, digest)
        said = [any_row(same_run(texts, runs), texts.c.words.contains(word)) for word in words]
        yield and_(*said) if said else false()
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
        if not (wanted.would_be or wanted.effect == "flag"):  # a message or a result flags its step
            yield checks.c.boundary != "step"
    for name in ("policy", "code", "decision", "effect", "policy_version"):
        if value := getattr(wanted, name):
            yield checks.c[name] == value
    if wanted.would_be == "any":
        yield checks.c.would_be.is_not(None)
    elif wanted.would_be:
        yield checks.c.would_be == wanted.would_be
    if wanted.ruling:
        said = grades.c.value == int(wanted.ruling == "right")
        yield exists().where(ruling_on(checks), grades.c.own == 0, said).correlate_except(grades)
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
