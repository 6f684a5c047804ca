"""Summing up groups of runs. The database does all of it, so no run passes through Python."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, FromClause, case, func, or_, select, text

from control_plane.domain.chain import ADMIN_LOG, Event
from control_plane.domain.events import PromptActivated, SwitchSet
from control_plane.domain.keys import Reach
from control_plane.domain.times import stamp
from control_plane.features.compare.model import Question, Sample, Split
from trace_store.feed import reachable
from trace_store.grades import stands
from trace_store.log import event_of
from trace_store.runs import Condition, same_run, within
from trace_store.search_index import term
from trace_store.sqlite import Sqlite
from trace_store.tables import events, grades, policy_versions, prompt_releases, runs, terms
from trace_store.tx import Row, Tx

_LABELS = {"promptVersion": runs.c.prompt_version, "model": runs.c.model, "agent": runs.c.agent}
_DENIED = term("decision", "deny")


class Totals(NamedTuple):
    value: str | None
    runs: int
    denied: int
    cost_usd: float
    sample: Sample | None
    first_start: datetime
    last_start: datetime
    tenants: set[str]
    """The first and the last of them."""


def totals(tx: Tx, reach: Reach, question: Question, conditions: list[Condition]) -> list[Totals]:
    """The largest group first, with one to spare."""
    source, value = _grouped(tx, question)
    source, grade = _graded(tx, source, reach, question)
    denials = terms.alias()
    source = source.outerjoin(denials, _lists(denials) & (denials.c.term == _DENIED))
    each_run = select(
        *(value.label("value"), grade.label("grade"), denials.c.term.label("denied")),
        *(runs.c.cost_micros, runs.c.started_at, runs.c.tenant_id),
    ).select_from(source)
    chosen = [value.in_(question.pair)] if question.pair else []
    # The offset keeps a planner from looking a run's grade up again for each sum.
    run = each_run.where(*within(runs, reach), *conditions, *chosen).offset(0).subquery().c
    query = select(
        run.value,
        func.count().label("runs"),
        func.count(run.denied).label("denied"),
        func.avg(run.cost_micros).label("cost"),
        func.count(run.grade).label("graded"),
        func.avg(run.grade).label("mean"),
        func.avg(run.grade * run.grade).label("square"),
        func.count(case((run.grade.in_([0, 1]), 1))).label("binary"),
        *(
            extreme(run[name]).label(f"{end}_{name}")
            for name in ("grade", "started_at", "tenant_id")
            for end, extreme in (("least", func.min), ("most", func.max))
        ),
    ).group_by(run.value)
    order = (func.count().desc(), run.value.nulls_last())
    return [
        Totals(
            value=row.value,
            runs=row.runs,
            denied=row.denied,
            cost_usd=float(row.cost) / 1e6,
            sample=_sample(row) if row.graded else None,
            first_start=datetime.fromisoformat(row.least_started_at),
            last_start=datetime.fromisoformat(row.most_started_at),
            tenants={row.least_tenant_id, row.most_tenant_id},
        )
        for row in tx.all(query.order_by(*order).limit(question.limit + 1))
    ]


def grade_names(tx: Tx, reach: Reach, limit: int) -> list[str]:
    """The commonest first."""
    query = select(grades.c.name).where(*reachable(grades, reach)).group_by(grades.c.name)
    return [
        row.name for row in tx.all(query.order_by(func.count().desc(), grades.c.name).limit(limit))
    ]


def started_in(split: Split) -> Iterator[Condition]:
    yield runs.c.started_at >= stamp(split.since)
    if split.until:
        yield runs.c.started_at < stamp(split.until)
    if split.tenant_id:
        yield runs.c.tenant_id == split.tenant_id


def acts_on_prompts(tx: Tx, tenant_id: str | None, name: str) -> list[Event]:
    """Activations and switches, in order: the gateway's, and those of the prompt's owners."""
    owners = select(prompt_releases.c.tenant_id).filter_by(name=name)
    tenants = [tenant_id] if tenant_id else [row.tenant_id for row in tx.all(owners)]
    query = select(events).where(
        events.c.tenant_id.in_(["", *tenants]),
        events.c.run_id == ADMIN_LOG,
        or_(*(events.c.type == shape.type for shape in (PromptActivated, SwitchSet))),
    )
    return sorted(map(event_of, tx.all(query)), key=lambda event: event.position)


def _grouped(tx: Tx, question: Question) -> tuple[FromClause, ColumnElement[Any]]:
    """Runs, and the group of each. A run is there once for each policy version that judged it."""
    if question.by != "policyVersion":
        return runs, _LABELS[question.by]
    known = question.pair or [row.version for row in tx.all(select(policy_versions.c.version))]
    versions, judged = {term("policy_version", each): each for each in known}, terms.alias()
    source = judged.join(runs, _lists(judged) & judged.c.term.in_(versions))
    return source, case(versions, value=judged.c.term)


def _graded(
    tx: Tx, source: FromClause, reach: Reach, question: Question
) -> tuple[FromClause, ColumnElement[Any]]:
    """With each run's grade. A run counts once, however many of its calls were graded."""
    mean = select(func.avg(grades.c.value).label("grade"))
    mean = mean.where(grades.c.name == question.grade, stands())
    mean = mean if question.include_own else mean.where(grades.c.own == 0)
    if isinstance(tx.dialect, Sqlite):  # it is quick to probe, where PostgreSQL is quick to join
        return source, mean.where(same_run(grades, runs)).scalar_subquery()
    # It expects joins on a run's columns to leave one row, and would loop over all grades for each.
    tx.run(text("SET LOCAL enable_nestloop = off"))
    run = (grades.c.tenant_id, grades.c.run_id)
    each = mean.add_columns(*run).where(*within(grades, Reach(reach.tenant_id))).group_by(*run)
    joined = each.subquery()
    return source.outerjoin(joined, same_run(joined, runs)), joined.c.grade


def _lists(listing: FromClause) -> Condition:
    return same_run(listing, runs) & (listing.c.started_at == runs.c.started_at)


def _sample(row: Row) -> Sample:
    size, is_binary = row.graded, row.binary == row.graded
    if row.least_grade == row.most_grade:  # or rounding would make equal groups differ
        return Sample(size, row.least_grade, 0.0, is_binary)
    spread = max(row.square - row.mean**2, 0.0)
    return Sample(size, row.mean, spread * size / (size - 1), is_binary)
